/**
 * The launcher is the `sh` script that leads every pane. It gives the program its environment, runs it in the
 * foreground, and tells how things stand through three files in the pane's folder:
 *
 * - `launch.sh`, the script itself, is deleted as soon as it runs;
 * - `tether` is a FIFO that it holds open for as long as it lives;
 * - `exit` gets the program's status.
 *
 * It then lingers, reading nothing, so that the screen can still be captured. A hang-up kills it at once.
 */
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { MARK_VARIABLE, markPrefix } from './mark.js';
import { isRunning } from './processes.js';
import { checkPaneId, type PaneSpec } from './terminal.js';
import { waitUntil } from './wait.js';

const SCRIPT_FILE = 'launch.sh';
const TETHER_FILE = 'tether';
export const EXIT_FILE = 'exit';

/** The launcher's last output. A terminal that shows this title has drawn all that the program printed. */
export const EXITED_TITLE = 'coppice-program-exited';

const START_TIMEOUT_MS = 10_000;

export type ProgramState = { is: 'running' } | { is: 'exited'; status: number } | { is: 'lost' };

/** Refuses a spec that could not run as it is written. Messages never hold a value from the environment. */
export function checkSpec(spec: PaneSpec): void {
  checkPaneId(spec.id);
  const refuse = (why: string): never => {
    throw new Error(`Cannot open pane ${spec.id}: ${why}`);
  };
  if (!isFolder(spec.cwd)) refuse(`the working folder ${spec.cwd} does not exist`);
  if (!isFolder(spec.dir)) refuse(`its private folder ${spec.dir} does not exist`);
  if ([spec.command, ...spec.args].some((word) => word.includes('\0'))) refuse('its command holds a NUL');
  for (const [name, value] of Object.entries(spec.env)) {
    if (!/^[A-Za-z_]\w*$/.test(name)) refuse(`${JSON.stringify(name)} is not a valid variable name`);
    if (value.includes('\0')) refuse(`the variable ${name} holds a NUL`);
  }
}

/** Writes the script, and returns the command that runs it with nothing but the mark in its environment. */
export function writeLauncher(home: string, spec: PaneSpec, term: string): [string, ...string[]] {
  const script = resolve(spec.dir, SCRIPT_FILE);
  for (const file of [SCRIPT_FILE, TETHER_FILE, EXIT_FILE]) rmSync(join(spec.dir, file), { force: true });
  writeFileSync(script, scriptFor(spec, term), { mode: 0o600, flag: 'wx' });
  return ['/usr/bin/env', '-i', markPrefix(home) + spec.id, '/bin/sh', script];
}

/** For a launcher that never ran: its script holds secrets. */
export function discardLauncher(dir: string): void {
  rmSync(join(dir, SCRIPT_FILE), { force: true });
}

/** True once the launcher bears the mark and holds its tether; false when it died before that. */
export async function launcherStarted(dir: string, pid: number): Promise<boolean> {
  const started = (): boolean => !existsSync(join(dir, SCRIPT_FILE));
  await waitUntil(() => started() || !isRunning(pid), START_TIMEOUT_MS);
  return started();
}

/** Forks nothing and trusts no pid, so neither a zombie nor a pid reused after a reboot can mislead it. */
export function programState(dir: string): ProgramState {
  // In this order, a launcher that writes the status and then dies is never taken for lost.
  const alive = isTetherHeld(dir);
  const status = readStatus(dir);
  if (status !== undefined) return { is: 'exited', status };
  return { is: alive ? 'running' : 'lost' };
}

/** A descriptor that reaches its end when the launcher dies; undefined when there is no tether. */
export function openTether(dir: string): number | undefined {
  return unlessMissing(() => openSync(join(dir, TETHER_FILE), constants.O_RDONLY | constants.O_NONBLOCK));
}

function isTetherHeld(dir: string): boolean {
  const tether = openTether(dir);
  if (tether === undefined) return false;
  try {
    return readSync(tether, Buffer.alloc(1)) > 0;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return true;
    throw error;
  } finally {
    closeSync(tether);
  }
}

function readStatus(dir: string): number | undefined {
  const file = join(dir, EXIT_FILE);
  const text = existsSync(file) ? unlessMissing(() => readFileSync(file, 'utf8')) : undefined;
  // The file is empty for an instant before the status is in it.
  return text && /^\d+\n$/.test(text) ? Number(text) : undefined;
}

function scriptFor(spec: PaneSpec, term: string): string {
  const inDir = (file: string): string => quote(resolve(spec.dir, file));
  const exports = Object.entries({ ...spec.env, TERM: term })
    .filter(([name]) => name !== MARK_VARIABLE)
    .map(([name, value]) => `export ${name}=${quote(value)}`);
  return [
    // A handler, unlike an ignored signal, is not passed on to the program.
    'trap : INT QUIT TERM',
    `PATH=${quote(['/usr/bin', '/bin', process.env.PATH].filter(Boolean).join(':'))}`,
    `mkfifo -m 600 ${inDir(TETHER_FILE)} || exit`,
    // Only the program keeps stderr, or the shell would print "Killed" under its last lines.
    `exec 9<>${inDir(TETHER_FILE)} 8>&2 2>/dev/null`,
    `rm -f ${inDir(SCRIPT_FILE)}`,
    // tmux titles a new pane with the host's name.
    String.raw`printf '\033]2;\007'`,
    '(',
    'exec 2>&8 8>&- 9>&-',
    `cd ${quote(resolve(spec.cwd))} || exit`,
    'unset OLDPWD PWD SHLVL',
    ...exports,
    `exec ${[spec.command, ...spec.args].map(quote).join(' ')}`,
    ')',
    'status=$?',
    // The program may see a hang-up before the signal reaches us. With a full disk, dying is the only report.
    `[ -t 0 ] && echo $status >${inDir(EXIT_FILE)} || exit`,
    // The string terminators close any escape sequence that the program died in the middle of.
    String.raw`printf '\033\\\033\\\033]2;${EXITED_TITLE}\007'`,
    "trap '' INT QUIT",
    'exec sleep 2147483647',
    '',
  ].join('\n');
}

function quote(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

function isFolder(path: string): boolean {
  return unlessMissing(() => statSync(path).isDirectory()) ?? false;
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw error;
  }
}
