/** An agent CLI in a pane: its folder, its hook calls, its screen and its end. */
import { randomBytes } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Framework, ScreenState } from '../../frameworks/framework.js';
import type { PaneSpec, Screen, Terminal } from '../../terminal/index.js';
import { descendantsOf, listProcesses } from '../../terminal/processes.js';
import { createSpool } from '../../terminal/spool.js';

export type Sight = ScreenState & { screen: Screen };

export const panesFolder = (home: string): string => join(home, 'panes');

/** Every start has an id of its own, so nothing that a former pane says can reach its successor. */
export const newPaneId = (kind: string): string => `${kind}-${randomBytes(5).toString('hex')}`;

export class AgentPane {
  readonly dir: string;
  readonly terminal: Terminal;
  readonly #home: string;

  constructor(
    { home, terminal }: { home: string; terminal: Terminal },
    readonly id: string,
    readonly framework: Framework,
  ) {
    this.dir = join(panesFolder(home), id);
    this.terminal = terminal;
    this.#home = home;
  }

  async createFolder(): Promise<void> {
    await mkdir(this.dir, { recursive: true, mode: 0o700 });
  }

  /** Returns the launcher's pid. */
  async open(program: Omit<PaneSpec, 'id' | 'dir'>): Promise<number> {
    const env = { ...program.env, ...createSpool(this.dir) };
    return (await this.terminal.open({ ...program, env, id: this.id, dir: this.dir })).pid;
  }

  /** Undefined once the CLI has exited. */
  async look(): Promise<Sight | undefined> {
    const screen = await this.terminal.look(this.id);
    return screen && { ...this.framework.readScreen(screen), screen };
  }

  /** The CLI's native process. A wrapper may share its name, but is run by an interpreter. */
  async findAgent(launcherPid: number): Promise<number> {
    const [family, all] = await Promise.all([descendantsOf(launcherPid), listProcesses(this.#home)]);
    const programOf = (pid: number): string => basename(all.find((it) => it.pid === pid)?.argv[0] ?? '');
    const agent = family.find(({ pid }) => programOf(pid).startsWith(this.framework.program)) ?? family[0];
    return agent?.pid ?? launcherPid;
  }

  async removeFolder(): Promise<void> {
    rmSync(this.dir, { recursive: true, force: true });
    // Node 20's loader stops following links while the last file looked at was a FIFO, which breaks late imports.
    statSync('/');
  }
}
