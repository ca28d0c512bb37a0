/** A terminal in a scratch home, which is closed, checked for leftovers and deleted when the test ends. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { createTerminal, type PaneExit, type PaneSpec, type WatchedPane } from '../../src/terminal/index.js';
import { listProcesses } from '../../src/terminal/processes.js';

const RECORDER = fileURLToPath(new URL('recorder.mjs', import.meta.url));

/** Longer than a socket's path may be, and full of what shells and tmux give a meaning to. */
export const AWKWARD_NAME = `it's "é" #{pid} #(x) $HOME ${'long '.repeat(20)};`;

export const PATH = process.env.PATH ?? '';

export const pasted = (text: string) => `\x1b[200~${text}\x1b[201~\r`;

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 4_000, interval: 5 });

export async function setUp(kind: 'tmux' | 'pty') {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'coppice-panes-')));
  const home = join(root, AWKWARD_NAME);
  const terminal = await createTerminal({ home, kind });
  const watching = new AbortController();

  const marked = async (id?: string) =>
    (await listProcesses(home)).filter(({ pane }) => (id ? pane === id : pane));

  onTestFinished(async () => {
    watching.abort();
    await terminal.closeAll();
    const left = await marked();
    rmSync(root, { recursive: true, force: true });
    expect(left).toEqual([]);
  });

  const spec = (id: string, overrides: Partial<PaneSpec> = {}): PaneSpec => {
    const dir = join(home, 'panes', id);
    mkdirSync(dir, { recursive: true });
    return { id, command: 'sleep', args: ['600'], cwd: home, env: { PATH }, dir, ...overrides };
  };

  const open = async (id: string, overrides: Partial<PaneSpec> = {}) => {
    const pane = spec(id, overrides);
    return { id, dir: pane.dir, ...(await terminal.open(pane)) };
  };

  const shows = (id: string, text: string) =>
    eventually(async () => {
      const screen = await terminal.look(id);
      expect(screen?.lines.join('\n')).toContain(text);
      return screen;
    });

  const openShell = (id: string, script: string) => open(id, { command: 'sh', args: ['-c', script] });

  const openRecorder = async (id: string, greeting = '') => {
    const file = join(root, `${id}.input`);
    const pane = await open(id, { command: process.execPath, args: [RECORDER, file, greeting] });
    await shows(id, 'ready');
    const input = () => readFileSync(file, 'utf8');
    const inputBytes = () => statSync(file).size;
    return {
      ...pane,
      input,
      inputBytes,
      receives: (text: string) => eventually(() => expect(input()).toBe(text)),
    };
  };

  const exitOf = (pane: WatchedPane, watcher = terminal) =>
    new Promise<PaneExit>((resolve) => watcher.watchExit(pane, resolve, watching.signal));

  /** The pid of the pane's process of this name, once there is one. */
  const pidOf = (id: string, name: string) =>
    eventually(async () => {
      const found = (await marked(id)).find((each) => each.name === name);
      if (!found) throw new Error(`Pane ${id} has no ${name}`);
      return found.pid;
    });

  return { root, home, terminal, spec, open, openShell, openRecorder, shows, exitOf, marked, pidOf };
}

/** A process outside any pane, ended with the test. */
export async function startBystander(command: string, args: string[], env = {}) {
  const child = spawn(command, args, { env: { PATH, ...env }, stdio: ['pipe', 'ignore', 'ignore'] });
  onTestFinished(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });
  await once(child, 'spawn');
  return child.pid as number;
}
