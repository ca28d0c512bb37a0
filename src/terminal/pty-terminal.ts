/**
 * Panes on pseudo-terminals of this process, for machines without tmux. Each keeps its screen in a headless xterm,
 * which also answers the program's queries. They end with this process, and nobody can attach to them.
 */
import xterm from '@xterm/headless';
import { type IPty, spawn } from 'node-pty';
import { ExitWatcher, type FinalOutput } from './exit-watcher.js';
import {
  checkSpec,
  discardLauncher,
  EXITED_TITLE,
  launcherStarted,
  programState,
  writeLauncher,
} from './launcher.js';
import { sweep } from './sweep.js';
import {
  checkPaneId,
  checkPasteable,
  PANE_SIZE,
  PASTE_END,
  PASTE_START,
  type PaneExit,
  type PaneKey,
  type PaneSpec,
  type RunningPane,
  type Screen,
  SubmitRefusedError,
  type Terminal,
  type WatchedPane,
} from './terminal.js';

const TERM = 'xterm-256color';
const SIZE = { cols: PANE_SIZE.columns, rows: PANE_SIZE.rows };

/** xterm throws when too much output waits to be drawn, so a flood is held back in the pseudo-terminal. */
const MAX_UNDRAWN_CHARACTERS = 256 * 1024;

export class PtyTerminal implements Terminal {
  readonly kind = 'pty';
  readonly #home: string;
  readonly #panes = new Map<string, PtyPane>();
  readonly #exits = new ExitWatcher(async (id) => this.#panes.get(id)?.finalOutput());

  constructor(home: string) {
    this.#home = home;
  }

  async open(spec: PaneSpec): Promise<{ pid: number }> {
    checkSpec(spec);
    if (this.#panes.has(spec.id)) throw new Error(`Cannot open pane ${spec.id}: it is already open`);
    try {
      const pane = new PtyPane(spec.dir, writeLauncher(this.#home, spec, TERM));
      this.#panes.set(spec.id, pane);
      if (await launcherStarted(spec.dir, pane.pid)) return { pid: pane.pid };
      throw new Error(`Cannot open pane ${spec.id}: its launcher did not start`);
    } catch (error) {
      discardLauncher(spec.dir);
      await this.close(spec.id);
      throw error;
    }
  }

  async list(): Promise<RunningPane[]> {
    return [...this.#panes].filter(([, pane]) => pane.runs()).map(([id, { pid }]) => ({ id, pid }));
  }

  async look(id: string): Promise<Screen | undefined> {
    const screen = await this.#panes.get(id)?.look();
    return this.#running(id) && screen;
  }

  async submit(id: string, text: string, key: string): Promise<void> {
    checkPasteable(id, text);
    const pane = this.#running(id);
    if (!pane) throw new SubmitRefusedError(id, 'gone');
    pane.submit(text, key);
  }

  async press(id: string, key: PaneKey): Promise<void> {
    this.#running(id)?.press(key);
  }

  /** Nobody can attach, so nobody is ever scrolling. */
  async leaveScrollback(): Promise<void> {}

  watchExit(pane: WatchedPane, onExit: (exit: PaneExit) => void, signal: AbortSignal): void {
    this.#exits.watch(pane, onExit, signal);
  }

  async close(id: string): Promise<void> {
    await sweep({
      home: this.#home,
      pane: checkPaneId(id),
      grace: this.#running(id) ? 'running' : 'leftovers',
      hangUp: () => this.#hangUp(id),
    });
  }

  attachCommand(): undefined {
    return undefined;
  }

  async closeAll(): Promise<void> {
    await sweep({
      home: this.#home,
      grace: 'running',
      hangUp: () => {
        for (const id of this.#panes.keys()) this.#hangUp(id);
      },
    });
  }

  #running(id: string): PtyPane | undefined {
    const pane = this.#panes.get(checkPaneId(id));
    return pane?.runs() ? pane : undefined;
  }

  #hangUp(id: string): void {
    this.#panes.get(id)?.hangUp();
    this.#panes.delete(id);
  }
}

class PtyPane {
  readonly pid: number;
  readonly #dir: string;
  readonly #screen = new xterm.Terminal({
    ...SIZE,
    scrollback: PANE_SIZE.rows,
    allowProposedApi: true,
    logLevel: 'off',
  });
  readonly #sent = new Set<string>();
  /** Undefined once the launcher has gone, when its pid and descriptor may be someone else's. */
  #pty: IPty | undefined;
  #title = '';
  #typed: string | undefined;
  #undrawn = 0;
  #drawn: Promise<void> = Promise.resolve();

  constructor(dir: string, [command, ...args]: [string, ...string[]]) {
    this.#dir = dir;
    this.#pty = spawn(command, args, { ...SIZE, name: TERM, cwd: '/', env: {} });
    this.pid = this.#pty.pid;
    this.#pty.onData((output) => this.#draw(output));
    this.#pty.onExit(() => {
      this.#pty = undefined;
    });
    this.#screen.onData((answer) => this.#pty?.write(answer));
    this.#screen.onTitleChange((title) => {
      this.#title = title;
    });
  }

  runs(): boolean {
    return programState(this.#dir).is === 'running';
  }

  async look(): Promise<Screen> {
    await this.#drawn;
    const buffer = this.#screen.buffer.active;
    const row = (y: number): string => buffer.getLine(buffer.baseY + y)?.translateToString(true) ?? '';
    return {
      lines: Array.from({ length: SIZE.rows }, (_, y) => row(y).replace(/ +$/, '')),
      cursor: { x: buffer.cursorX, y: buffer.cursorY },
      // Nobody can attach, so no draft has to be told from a hint.
      isRowDim: undefined,
      title: this.#title,
      attached: false,
      scrolling: false,
      typed: this.#typed,
    };
  }

  async finalOutput(): Promise<FinalOutput> {
    await this.#drawn;
    const buffer = this.#screen.buffer.active;
    let text = '';
    for (let y = 0; y < buffer.length; y++) {
      const line = buffer.getLine(y);
      text += (line?.isWrapped ? '' : '\n') + (line?.translateToString(true) ?? '');
    }
    return { lines: text.split('\n'), complete: this.#title === EXITED_TITLE };
  }

  submit(text: string, key: string): void {
    if (this.#sent.has(key)) return;
    this.#sent.add(key);
    this.#typed = key;
    const bracketed = text !== '' && this.#screen.modes.bracketedPasteMode;
    this.#pty?.write(bracketed ? `${PASTE_START}${text}${PASTE_END}\r` : `${text}\r`);
  }

  press(key: PaneKey): void {
    const arrow = this.#screen.modes.applicationCursorKeysMode ? '\x1bO' : '\x1b[';
    this.#pty?.write({ Enter: '\r', Escape: '\x1b', Up: `${arrow}A`, Down: `${arrow}B`, 'C-c': '\x03' }[key]);
  }

  hangUp(): void {
    this.#pty?.resume();
    this.#pty?.kill('SIGHUP');
    this.#pty = undefined;
  }

  #draw(output: string): void {
    this.#undrawn += output.length;
    if (this.#undrawn > MAX_UNDRAWN_CHARACTERS) this.#pty?.pause();
    this.#drawn = new Promise((resolve) => {
      this.#screen.write(output, () => {
        this.#undrawn -= output.length;
        if (this.#undrawn === 0) this.#pty?.resume();
        resolve();
      });
    });
  }
}
