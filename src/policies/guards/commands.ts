/** Guards on what a command line runs. What cannot be undone for the machine is denied; what is risky asks. */
import { isInside } from '../permissions.js';
import { type Arguments, readArguments } from './arguments.js';
import { ask, type Case, deny, type Finding, type Guard } from './guard.js';
import { DATABASE_CLIENT, type Run } from './programs.js';
import { locate } from './shell.js';
import { isKnown } from './words.js';

/** A run with its leading flags taken off, so that `git -C app push -f` reads `git push`. */
export interface Invocation extends Arguments {
  /** The program and its operands, with a space after each. */
  line: string;
  folder: string;
}

const LEADING_FLAGS =
  '-C -c -n -H -R --git-dir --work-tree --prefix --namespace --context --kubeconfig --profile --region --filter --repo --cwd';

export function invocationOf({ name, args, cwd }: Run): Invocation {
  const hasVerbs = /^(git|gh|npm|pnpm|yarn|kubectl|helm|docker|podman|aws)$/.test(name);
  const leading = readArguments(hasVerbs ? args : [], LEADING_FLAGS, true);
  const rest = readArguments(
    hasVerbs ? leading.operands : args,
    name === 'git' ? '-m -e -o -b --message' : '',
  );
  const folder = locate(cwd, leading.value('-C', '--prefix', '--git-dir', '--cwd') ?? '.');
  return { ...rest, folder, line: `${[name, ...rest.operands].join(' ')} ` };
}

type Rule = [line: RegExp, reason: string, when?: (invocation: Invocation) => boolean];

const isForced = ({ has }: Arguments): boolean => has('-f', '--force');
const isOnEverything = ({ operands }: Arguments): boolean =>
  operands.some((path) => /^(\.\/?|\*|:\/)$/.test(path));

const CATASTROPHIC: Rule[] = [
  [/^(mkfs(\.\w+)?|mke2fs|mkswap|newfs\w*|blkdiscard) (.* )?\/dev\//, 'It would format a disk.'],
  [/^wipefs /, 'It would wipe a disk.', ({ has }) => has('-a', '--all', '-o')],
  [/^diskutil (erase|zero|secureErase|partition)/, 'It would wipe a disk.'],
];

const RISKY: Rule[] = [
  [/^(mkfs(\.\w+)?|mke2fs|mkswap) \S/, 'It formats a file system.'],
  [
    /^(s?fdisk|s?gdisk|parted) \S/,
    'It changes partitions.',
    ({ has, line }) => !has('-l', '--list') && !line.includes(' print '),
  ],
  [/^git \S*\uFFFF/, 'What it tells git to do is only known once it runs.'],
  [
    /^git push /,
    'It overwrites or deletes history on a remote.',
    ({ has, operands }) =>
      !has('-n') &&
      (has('-f', '-d', '--force-with-lease', '--delete', '--mirror', '--prune') ||
        operands.some((ref) => /^[+:]./.test(ref))),
  ],
  [/^git reset /, 'It discards uncommitted work.', ({ has }) => has('--hard')],
  [/^git clean /, 'It deletes untracked files.', (it) => isForced(it) && !it.has('-n')],
  [
    /^git (checkout|switch) /,
    'It discards uncommitted work.',
    (it) => isForced(it) || it.has('--discard-changes') || isOnEverything(it),
  ],
  [
    /^git restore /,
    'It discards uncommitted work.',
    (it) => isOnEverything(it) && (!it.has('-S', '--staged') || it.has('-W', '--worktree')),
  ],
  [
    /^git branch /,
    'It deletes a branch that may not be merged.',
    (it) => it.has('-D') || (it.has('-d', '--delete') && it.has('-f', '--force')),
  ],
  [/^git (stash clear|reflog expire|filter-branch|filter-repo) /, 'It destroys history.'],
  [/^git config (core\.(hookspath|fsmonitor|sshcommand)|alias\.\S+) \S/i, 'It sets what git will run later.'],
  [
    /^(dropdb|mysqladmin( \S+)* drop|prisma migrate reset|(rails|rake) db:(drop|reset)) /,
    'It drops a database.',
  ],
  [/^(terraform|tofu|pulumi|cdk) destroy /, 'It destroys infrastructure.'],
  [/^(terraform|tofu) apply /, 'It changes infrastructure.'],
  [/^(kubectl (delete|drain)|helm (uninstall|delete)) /, 'It deletes from a cluster.'],
  [
    /^(aws (s3 (rb|rm)|\S+ (delete|terminate)-\S+)|(gcloud|az)( \S+){1,4} delete) /,
    'It deletes cloud resources.',
  ],
  [/^(gh (repo|release) delete|npm unpublish) /, 'It deletes what was published.'],
  [/^(docker|podman) (system prune|volume (rm|prune)) /, "It deletes containers' data."],
  [/^(shutdown|reboot|halt|poweroff|systemctl (reboot|poweroff|halt)|init [06]) /, 'It stops the machine.'],
  [/^crontab /, 'It deletes every cron job.', ({ has }) => has('-r')],
  [
    /^(pkill|killall) (.* )?(node|tmux|claude|codex|coppice|\.\*?) /,
    'It ends processes by a name that coppice and its agents share.',
  ],
];

const SHIPS =
  /^(git push|(npm|pnpm|yarn|cargo|poetry|uv) publish|twine upload|gem push|docker push|gh release create|(vercel|netlify|fly|flyctl|wrangler|firebase|cdk|make|(npm|pnpm|yarn)( run)?) deploy) /;

export const ships = ({ line, has }: Invocation): boolean => SHIPS.test(line) && !has('--dry-run');

export function destroysData(text: string): boolean {
  const code = text.replace(/'[^']*'/g, "''").replace(/\/\*.{0,200}?\*\//gs, ' ');
  return /\b(drop\s+(table|database|schema|column)\b|truncate\s+[\w"`]|delete\s+from\b|flush(all|db)\b|dropDatabase\(|deleteMany\(|drop\(\))/i.test(
    code,
  );
}

function judgeRun(run: Run, { workspace, follow }: Case): Finding[] {
  const invocation = invocationOf(run);
  if (run.args.length <= 2 && run.args.includes('--help')) return [];
  const meets = ([line, , when]: Rule): boolean => line.test(invocation.line) && (when?.(invocation) ?? true);
  const catastrophe = CATASTROPHIC.find(meets);
  if (catastrophe) return deny(catastrophe[1]);
  const risk = RISKY.find(meets);
  if (risk && !run.args.some((arg) => /^--dry-?run(=client|=server)?$/.test(arg))) return ask(risk[1]);

  if (run.name === 'kill' && run.args.length > 1 && run.args.at(-1) === '-1')
    return ask('It ends every process.');
  if (
    DATABASE_CLIENT.test(run.name) &&
    [...run.args, run.input ?? ''].some((text) => destroysData(text.replace(/^-[ce]/, '')))
  )
    return ask('It drops or deletes data in a database.');
  if (ships(invocation) && !(isKnown(invocation.folder) && isInside(workspace, follow(invocation.folder))))
    return ask("It pushes, publishes or deploys from outside this topic's workspace.");
  return [];
}

export const dangerousCommands: Guard = (given) => {
  const { runs, doubts, interactive, isForkBomb } = given.script;
  return [
    ...(isForkBomb ? deny('It is a fork bomb.') : []),
    ...runs.flatMap((run) => judgeRun(run, given)),
    ...doubts.slice(0, 1).flatMap(ask),
    ...interactive.flatMap((name) => ask(`It opens an interactive ${name}, whose input no guard sees.`)),
  ];
};
