/**
 * Reads a command line into the programs that it would start and the files that it would redirect to, through
 * pipes, substitutions, loops, and programs that run others. Every branch counts as taken. Nothing is run, and
 * whatever cannot be worked out is reported as a doubt.
 */
import { basename, isAbsolute } from 'node:path';
import {
  type Assignment,
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { innerOf, outputOf, type Run } from './programs.js';
import { expandText, expandWord, isKnown, UNKNOWN, type Values } from './words.js';

const MAX_NESTING = 16;
const MAX_STEPS = 20_000;
const MAX_LOOP_ITEMS = 16;
const MAX_COMMAND_LENGTH = 256 * 1024;

export interface Script {
  runs: Run[];
  redirects: { path: string; writes: boolean }[];
  /** Why it cannot be told what would run. */
  doubts: string[];
  /** The programs that would wait for typed commands. */
  interactive: string[];
  isForkBomb: boolean;
}

export interface Surroundings {
  cwd: string;
  workspace: string;
  userHome: string;
}

/** The state of one shell process. */
interface Shell {
  cwd: string;
  variables: Map<string, string>;
  nesting: number;
}

/** Keeps `..`, which means something else after a link. */
export const locate = (cwd: string, path: string): string =>
  isAbsolute(path) || path.startsWith(UNKNOWN) ? path : `${cwd}/${path}`;

export function readScript(source: string, surroundings: Surroundings): Script {
  const reader = new Reader(surroundings);
  reader.read(source, reader.newShell(surroundings.cwd, 0), undefined);
  return reader.script;
}

const fork = (shell: Shell): Shell => ({ ...shell, variables: new Map(shell.variables) });

class Reader {
  readonly script: Script = { runs: [], redirects: [], doubts: [], interactive: [], isForkBomb: false };
  readonly #outputs = new Map<SyntaxNode, string>();
  #steps = 0;
  #forks = 0;

  constructor(private readonly surroundings: Surroundings) {}

  newShell(cwd: string, nesting: number): Shell {
    const variables = new Map(Object.entries({ HOME: this.surroundings.userHome, TMPDIR: '/tmp' }));
    return { cwd, variables, nesting };
  }

  read(source: string, shell: Shell, input: Run['input']): void {
    // Unknown text could hold any syntax. What surrounds it is still read, since that may be worse than a doubt.
    if (!isKnown(source)) this.script.doubts.push('It runs text that is only known once it runs.');
    if (source.length > MAX_COMMAND_LENGTH) this.script.doubts.push('It is too long to check.');
    else if (!this.#isSpent(shell, source.length / 64)) this.#visit(parse(source), shell, input);
  }

  #isSpent({ nesting }: Shell, steps = 1): boolean {
    this.#steps += steps;
    const isSpent = this.#steps > MAX_STEPS || nesting > MAX_NESTING;
    if (isSpent) this.script.doubts.push('It is too involved to check.');
    return isSpent;
  }

  /** Returns what the node prints. */
  #visit(node: SyntaxNode, shell: Shell, input: Run['input']): string {
    if (this.#isSpent(shell)) return UNKNOWN;
    switch (node.type) {
      case 'Command':
        return this.#command(node, shell, input);
      case 'Pipeline':
        if (node.commands.length === 1) break;
        this.#forks++;
        return node.commands.reduce((piped, next) => this.#visit(next, fork(shell), piped), input) ?? '';
      case 'Statement':
        if (node.background) this.#forks++;
        return this.#visit(node.command, node.background ? fork(shell) : shell, input);
      case 'Subshell':
        return this.#visit(node.body, fork(shell), input);
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        if (!node.script) this.script.doubts.push('It holds a substitution that cannot be parsed.');
        else
          this.#outputs.set(
            node,
            this.#visit(node.script, fork(shell), node.text[0] === '>' ? UNKNOWN : input),
          );
        return UNKNOWN;
      case 'Redirected':
        for (const redirect of node.redirects) this.#visit(redirect, shell, input);
        return this.#visit(node.command, shell, this.#redirect(node.redirects, shell, input));
      case 'For':
      case 'Select': {
        for (const word of node.wordlist ?? []) this.#visit(word, shell, input);
        const items = node.wordlist?.flatMap((word) => this.#expand(word, shell)) ?? [];
        for (const item of items.length > 0 && items.length <= MAX_LOOP_ITEMS ? items : [UNKNOWN]) {
          shell.variables.set(node.name.value, item);
          this.#visit(node.body, shell, input);
        }
        return UNKNOWN;
      }
      case 'Function': {
        const [runs, forks] = [this.script.runs.length, this.#forks];
        // Its callers may have changed any variable, and may give it any input.
        this.#visit(node.body, this.newShell(shell.cwd, shell.nesting), UNKNOWN);
        const calls = this.script.runs.slice(runs).filter(({ name }) => name === node.name.value);
        if (calls.length > 1 && this.#forks > forks && calls.every(({ args }) => args.length === 0))
          this.script.isForkBomb = true;
        return '';
      }
      case 'Script':
        if (node.errors?.[0]) this.script.doubts.push(`It cannot be parsed: ${node.errors[0].message}.`);
    }
    const outputs: string[] = [];
    forEachChild(node, (child) => outputs.push(this.#visit(child, shell, input)));
    return outputs.length === 1 ? (outputs[0] as string) : UNKNOWN;
  }

  #values(shell: Shell): Values {
    return {
      variable: (name) => shell.variables.get(name) ?? (name === 'PWD' ? shell.cwd : UNKNOWN),
      output: (substitution) => this.#outputs.get(substitution)?.trimEnd() ?? UNKNOWN,
    };
  }

  #expand(word: Word, shell: Shell): string[] {
    return expandWord(word, this.#values(shell));
  }

  /** Returns the standard input that they leave. A file counts as empty, since files are not read. */
  #redirect(redirects: readonly Redirection[], shell: Shell, given: Run['input']): Run['input'] {
    let input = given;
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') {
        const { parts, text } = redirect.body;
        input = parts ? expandText(parts, this.#values(shell)) : text;
        continue;
      }
      const target = redirect.target ? this.#expand(redirect.target, shell).join(' ') : UNKNOWN;
      if (redirect.type === 'HereString') input = target;
      else if (!redirect.operator.endsWith('&') || !/^[\d-]+$/.test(target)) {
        this.script.redirects.push({
          path: locate(shell.cwd, target),
          writes: redirect.operator.includes('>'),
        });
        if (redirect.operator === '<')
          input = isKnown(target) && !/^\/dev\/(?!null)/.test(target) ? '' : UNKNOWN;
      }
    }
    return input;
  }

  #command(node: Command, shell: Shell, piped: Run['input']): string {
    forEachChild(node, (child) => this.#visit(child, shell, piped));
    const input = this.#redirect(node.redirects, shell, piped);
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word' ? this.#expand(word, shell) : [],
    );
    // Before a program's name, an assignment is for that program alone.
    for (const part of node.name ? node.args : node.prefix) {
      if (part.type === 'Assignment') this.#assign(part, shell);
    }
    return this.#run(words, shell, input);
  }

  /** Branches are not told apart, so a variable that is given two values has none that is known. */
  #assign({ name, value, append, index }: Assignment, shell: Shell): void {
    const text = value.type === 'Word' && !append && !index ? this.#expand(value, shell).join(' ') : UNKNOWN;
    shell.variables.set(name, (shell.variables.get(name) ?? text) === text ? text : UNKNOWN);
  }

  #run([program, ...args]: string[], shell: Shell, input: Run['input']): string {
    if (program === undefined || this.#isSpent(shell, 1 + args.length)) return UNKNOWN;
    if (!isKnown(program) || /[*?]|\[.+\]/.test(program)) {
      this.script.doubts.push('The program that it runs is only known once it runs.');
    }
    // Some file systems fold case.
    const run = { name: basename(program).toLowerCase(), args, cwd: shell.cwd, input };
    this.script.runs.push(run);
    this.#applyBuiltin(run, shell);

    for (const inner of innerOf(run)) {
      if ('interactive' in inner) {
        this.script.interactive.push(run.name);
        continue;
      }
      const cwd = inner.cwd ? locate(shell.cwd, inner.cwd) : shell.cwd;
      const isSameShell = /^(eval|trap|command|builtin)$/.test(run.name);
      const child = isSameShell
        ? { ...shell, nesting: shell.nesting + 1 }
        : this.newShell(cwd, shell.nesting + 1);
      if ('words' in inner) this.#run(inner.words, child, inner.input ?? input);
      else this.read(inner.script, child, inner.script === input ? '' : input);
      if (isSameShell && run.name !== 'trap') shell.cwd = child.cwd;
    }
    return outputOf(run, this.surroundings.workspace);
  }

  #applyBuiltin({ name, args }: Run, shell: Shell): void {
    if (name === 'cd' || name === 'pushd' || name === 'popd') {
      const folder =
        args.find((arg) => !/^-./.test(arg)) ?? (name === 'cd' ? this.#values(shell).variable('HOME') : '-');
      shell.cwd = locate(shell.cwd, folder === '-' ? UNKNOWN : folder);
    } else if (/^(read|unset|mapfile|readarray|getopts|printf)$/.test(name)) {
      for (const arg of args) if (shell.variables.has(arg)) shell.variables.set(arg, UNKNOWN);
    }
  }
}
