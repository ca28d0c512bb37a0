/**
 * Reports the end of each watched pane, once. Two events tell of it: the launcher writes `exit`, or it dies and
 * lets go of its tether. One shared poll, which runs only while something is watched and forks nothing, covers
 * the systems where either event fails to come.
 */
import { watch } from 'node:fs';
import { Socket } from 'node:net';
import { EXIT_FILE, openTether, type ProgramState, programState } from './launcher.js';
import type { PaneExit, WatchedPane } from './terminal.js';
import { waitUntil } from './wait.js';

const POLL_INTERVAL_MS = 2_000;
const DRAW_TIMEOUT_MS = 100;
const LAST_LINE_COUNT = 40;

export interface FinalOutput {
  lines: string[];
  /** The terminal has drawn everything that the program printed. */
  complete: boolean;
}

/** Undefined when the pane's screen is gone. */
export type OutputReader = (id: string) => Promise<FinalOutput | undefined>;

export class ExitWatcher {
  readonly #readOutput: OutputReader;
  readonly #checks = new Set<() => void>();
  #poll: NodeJS.Timeout | undefined;

  constructor(readOutput: OutputReader) {
    this.#readOutput = readOutput;
  }

  watch(pane: WatchedPane, onExit: (exit: PaneExit) => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    const check = (): void => {
      if (!this.#checks.has(check)) return;
      const state = attempt(() => programState(pane.dir));
      if (!state || state.is === 'running') return;
      stop();
      void this.#describe(pane.id, state).then((exit) => {
        if (!signal.aborted) onExit(exit);
      });
    };
    const stop = (): void => {
      signal.removeEventListener('abort', stop);
      folder?.close();
      tether?.destroy();
      this.#stopPolling(check);
    };
    const folder = attempt(() =>
      watch(pane.dir, (_event, file) => {
        if (file === null || file === EXIT_FILE) check();
      }).on('error', check),
    );
    const tether = attempt(() => {
      const fd = openTether(pane.dir);
      if (fd === undefined) return undefined;
      return new Socket({ fd, readable: true, writable: false }).on('error', check).on('end', check).resume();
    });
    signal.addEventListener('abort', stop);
    this.#startPolling(check);
    check();
  }

  #startPolling(check: () => void): void {
    this.#checks.add(check);
    this.#poll ??= setInterval(() => {
      for (const each of this.#checks) each();
    }, POLL_INTERVAL_MS);
  }

  #stopPolling(check: () => void): void {
    this.#checks.delete(check);
    if (this.#checks.size > 0) return;
    clearInterval(this.#poll);
    this.#poll = undefined;
  }

  async #describe(id: string, state: ProgramState): Promise<PaneExit> {
    if (state.is !== 'exited') return { status: undefined, lost: true, lastLines: '' };
    let lines: string[] = [];
    await waitUntil(async () => {
      // The exit is reported even when its last lines cannot be had.
      const output = await this.#readOutput(id).catch(() => undefined);
      lines = output?.lines ?? lines;
      return output?.complete ?? true;
    }, DRAW_TIMEOUT_MS);
    const printed = lines.map((line) => line.trimEnd()).filter(Boolean);
    return { status: state.status, lost: false, lastLines: printed.slice(-LAST_LINE_COUNT).join('\n') };
  }
}

/** Watches and descriptors can run out, and the folder can be gone. The next poll makes up for it. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
