/** What is known of programs that run other programs, and of those whose output can be foreseen. */
import { basename } from 'node:path';
import { readArguments } from './arguments.js';
import { UNKNOWN } from './words.js';

/** One program that a command line would start. */
export interface Run {
  /** Without its folder. */
  name: string;
  args: string[];
  cwd: string;
  /** Its standard input. Undefined where that is the terminal. */
  input: string | undefined;
}

/** What a program goes on to run. `cwd` is relative to the program's own. */
export type Inner =
  | { words: string[]; cwd?: string; input?: string }
  | { script: string; cwd?: string }
  | { interactive: true };

const SHELL = /^(sh|bash|zsh|dash|ash|ksh|mksh|fish|csh|tcsh)$/;
const INTERPRETER = /^(python[\d.]*|node|ruby|irb|perl|php|lua|deno|pwsh)$/;
export const DATABASE_CLIENT =
  /^(psql|mysql|mariadb|sqlite3?|duckdb|sqlcmd|mongosh|mongo|redis-cli|clickhouse-client)$/;

const INTERACTIVE: Inner[] = [{ interactive: true }];

/** Each with its flags that take a value, and how many operands come before the command. */
const PREFIXES: Record<string, [valued: string, skipped?: number]> = {
  builtin: [''],
  bunx: ['-p --package'],
  busybox: [''],
  caffeinate: ['-t -w'],
  chrt: ['', 1],
  exec: ['-a'],
  fakeroot: [''],
  ionice: ['-c -n --class --classdata'],
  nice: ['-n --adjustment'],
  nohup: [''],
  setsid: [''],
  stdbuf: ['-i -o -e'],
  strace: ['-e -o -p -s'],
  taskset: ['', 1],
  time: ['-f -o --format --output'],
  timeout: ['-k -s --kill-after --signal', 1],
  unbuffer: [''],
};

const RUNNER = /^((npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipenv|pdm) run)$/;
const ASSIGNMENT = /^\w+=/;

const leading = (args: string[], valued?: string) => readArguments(args, valued, true);

function afterAssignments(words: string[]): string[] {
  const start = words.findIndex((word) => !ASSIGNMENT.test(word) && word !== '-');
  return start < 0 ? [] : words.slice(start);
}

/** A shell that was given no command reads one from its input. */
const fromInput = ({ input }: Run, cwd?: string): Inner[] =>
  input === undefined ? INTERACTIVE : [{ script: input, cwd }];

function shell(run: Run): Inner[] {
  const args = run.args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, '-'));
  const { has, operands } = leading(args, '-o -O --rcfile --init-file');
  const [first] = operands;
  if (has('-c')) return [{ script: first ?? UNKNOWN }];
  if (has('--version', '--help', '-n')) return [];
  if (first === undefined || has('-s') || /^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(first))
    return fromInput(run);
  return first === UNKNOWN ? [{ script: UNKNOWN }] : [];
}

function interpreter({ args, input }: Run): Inner[] {
  if (!args.every((arg) => /^-[iuq]?$/.test(arg))) return [];
  return input === undefined ? INTERACTIVE : input === UNKNOWN ? [{ script: UNKNOWN }] : [];
}

function sudo(run: Run): Inner[] {
  const { has, value, operands } = leading(
    run.args,
    '-u -g -h -p -C -D -R -T -U --user --group --chdir --prompt',
  );
  const words = afterAssignments(operands);
  if (words.length === 0 && has('-s', '-i', '--shell', '--login')) return fromInput(run);
  return [{ words, cwd: value('-D', '--chdir') }];
}

function withCommandFlag(run: Run): Inner[] {
  const script = readArguments(run.args, '-c --command').value('-c', '--command');
  return script === undefined ? fromInput(run) : [{ script }];
}

function xargs({ args, input = UNKNOWN }: Run): Inner[] {
  const { has, value, operands } = leading(
    args,
    '-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter',
  );
  const items = has('-a') || input === '' ? [UNKNOWN] : input.split(/\s+/).filter(Boolean);
  const mark = value('-I', '--replace') || (has('-i', '--replace') ? '{}' : undefined);
  if (operands.length === 0) return [];
  if (!mark) return [{ words: [...operands, ...items], input: '' }];
  return items.map((item) => ({ words: operands.map((word) => word.replaceAll(mark, item)), input: '' }));
}

/** Stand-ins for the paths that `find` finds: `*` unless something narrows the search. */
function found(args: string[]): string[] {
  const rest = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const firstTest = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = firstTest < 0 ? rest : rest.slice(0, firstTest);
  const isAsked = (at: number): boolean =>
    !/^(!|-not)$/.test(rest[at - 1] ?? '') && rest[at + 2] !== '-prune';
  const names = rest.filter((_, at) => /^-i?(name|path)$/.test(rest[at - 1] ?? '') && isAsked(at - 1));
  const isNarrowed = rest.some(
    (arg, at) => /^-(i?name|empty|i?regex|[acm](time|min)|newer|size)$/.test(arg) && isAsked(at),
  );
  const ends =
    names.length > 0
      ? names.map((name) => name.replace(/^\*\//, ''))
      : [isNarrowed || rest.includes('-prune') ? 'found' : '*'];
  return (roots.length > 0 ? roots : ['.']).flatMap((root) => ends.map((end) => `${root}/${end}`));
}

function find({ args }: Run): Inner[] {
  return args.flatMap((arg, at): Inner[] => {
    if (arg === '-delete') return [{ words: ['rm', '-r', '--', ...found(args.slice(0, at))] }];
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const end = args.findIndex((word, index) => index > at && (word === ';' || word === '+'));
    const words = args.slice(at + 1, end < 0 ? undefined : end);
    return found(args.slice(0, at)).map((path) => ({
      words: words.map((word) => word.replaceAll('{}', path)),
      input: '',
    }));
  });
}

function ssh(run: Run): Inner[] {
  const valued = '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w';
  const { has, operands } = leading(run.args, valued);
  const command = leading(operands.slice(1), valued).operands;
  if (command.length > 0) return [{ script: command.join(' '), cwd: UNKNOWN }];
  const opensNoShell = operands.length === 0 || has('-N', '-G', '-O') || operands[0]?.startsWith('git@');
  return opensNoShell ? [] : fromInput(run, UNKNOWN);
}

/** Their flags are too many to list, so the command inside is found by its name. */
function container({ args }: Run): Inner[] {
  const verb = args.findIndex((arg) => arg === 'exec' || arg === 'run');
  if (verb < 0) return [];
  const isCommand = (word: string): boolean => SHELL.test(word) || DATABASE_CLIENT.test(word);
  return args.flatMap((arg, at) =>
    at > verb + 1 && isCommand(basename(arg)) ? [{ words: args.slice(at), cwd: UNKNOWN }] : [],
  );
}

function git({ args }: Run): Inner[] {
  const aliases = args.flatMap((arg) => /^alias\.[\w-]+=(.*)/s.exec(arg)?.[1] ?? []);
  const after = (word: string): string[] => (args.includes(word) ? args.slice(args.indexOf(word) + 1) : []);
  return [
    ...aliases.map((alias) => (alias.startsWith('!') ? alias.slice(1) : `git ${alias}`)),
    readArguments(after('rebase'), '-x --exec').value('-x', '--exec') ?? '',
    args.includes('submodule') ? leading(after('foreach')).operands.join(' ') : '',
  ].flatMap((script) => (script ? [{ script }] : []));
}

const LAUNCHERS: Record<string, (run: Run) => Inner[]> = {
  alias: ({ args }) => args.map((arg) => ({ script: arg.replace(/^[^=]*=?/, '') })),
  chroot: (run) => {
    const words = leading(run.args).operands.slice(1);
    return words.length > 0 ? [{ words, cwd: '/' }] : fromInput(run);
  },
  command: ({ args }) => (leading(args).has('-v', '-V') ? [] : [{ words: leading(args).operands }]),
  doas: sudo,
  docker: container,
  env: ({ args }) => {
    const { value, operands } = leading(args, '-u -C -S --unset --chdir --split-string');
    const [line, cwd] = [value('-S', '--split-string'), value('-C', '--chdir')];
    return [
      line ? { script: [line, ...operands].join(' '), cwd } : { words: afterAssignments(operands), cwd },
    ];
  },
  eval: ({ args }) => [{ script: args.join(' ') }],
  find,
  flock: ({ args }) => {
    const [, ...words] = leading(args, '-w -E --timeout').operands;
    return [words[0] === '-c' ? { script: words[1] ?? '' } : { words }];
  },
  git,
  kubectl: container,
  npx: ({ args }) => {
    const { value, operands } = leading(args, '-p -c --package --call');
    const script = value('-c', '--call');
    return [
      script
        ? { script }
        : { words: operands.map((word, at) => (at ? word : word.replace(/(?<=.)@.*/, ''))) },
    ];
  },
  pkexec: sudo,
  podman: container,
  runuser: withCommandFlag,
  script: withCommandFlag,
  source: (run) => (run.args.length > 0 ? shell(run) : []),
  '.': (run) => (run.args.length > 0 ? shell(run) : []),
  ssh,
  su: withCommandFlag,
  sudo,
  trap: ({ args }) =>
    leading(args)
      .operands.slice(0, -1)
      .slice(0, 1)
      .map((script) => ({ script })),
  watch: ({ args }) => [{ script: leading(args, '-n --interval').operands.join(' ') }],
  xargs,
};

export function innerOf(run: Run): Inner[] {
  const { name, args } = run;
  if (SHELL.test(name)) return shell(run);
  if (INTERPRETER.test(name)) return interpreter(run);
  if (RUNNER.test(`${name} ${args[0]}`))
    return [{ words: leading(args.slice(1), '--with --python').operands }];
  if (Object.hasOwn(LAUNCHERS, name)) return LAUNCHERS[name]?.(run) ?? [];
  if (!Object.hasOwn(PREFIXES, name)) return [];
  const [valued, skipped] = PREFIXES[name] ?? [];
  return [{ words: leading(args, valued).operands.slice(skipped) }];
}

/** What it would print, or a stand-in that is judged as the real thing would be. */
export function outputOf({ name, args, cwd, input }: Run, workspace: string): string {
  const line = [name, ...args].join(' ');
  if (name === 'echo' || name === 'printf') {
    const text = args
      .filter((arg, at) => at > 0 || !/^(-[neE]+|%s(\\n)?)$/.test(arg))
      .join(' ')
      .replaceAll('\\n', '\n');
    return text.includes('\\') || (name === 'printf' && text.includes('%')) ? UNKNOWN + text : text;
  }
  if (line === 'cat') return input || UNKNOWN;
  if (line === 'pwd') return cwd;
  if (line === 'git rev-parse --show-toplevel' && cwd === workspace) return workspace;
  if (name === 'mktemp') return '/tmp/mktemp';
  if (name === 'find' && !args.some((arg) => /^-(printf|exec)/.test(arg))) return found(args).join('\n');
  return /^(?:which|command -v) (\S+)$/.exec(line)?.[1] ?? UNKNOWN;
}
