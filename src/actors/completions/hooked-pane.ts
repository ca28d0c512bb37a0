/** A pane that belongs to no topic, such as a slot or a canary's probe: it is typed into, heard, and thrown away. */
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fromPromise } from 'xstate';
import type { AgentEvent, Framework } from '../../frameworks/framework.js';
import { ProviderError } from '../../frameworks/worker.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { SpoolReader } from '../../terminal/spool.js';
import { AgentPane, newPaneId, panesFolder } from '../pane/agent-pane.js';
import { typeText } from '../pane/keyboard.js';
import type { Runtime } from '../runtime.js';

/** How long after a paste it is first checked that the Enter was not swallowed. */
const ENTER_CHECK_MS = 1000;
const NO_TOOLS = { decision: 'deny', reason: 'No tool may be used here.' } as const;

export class HookedPane {
  readonly pane: AgentPane;
  /** Aborts once the CLI has exited or the pane is being closed. */
  readonly ended: AbortSignal;
  readonly #life = new AbortController();
  readonly #release: () => void;
  #listener: ((event: AgentEvent) => void) | undefined;
  #typed = 0;

  constructor(runtime: Runtime, kind: string, framework: Framework) {
    this.pane = new AgentPane(runtime, newPaneId(kind), framework);
    this.#release = runtime.panes.keep(this.pane.id);
    this.ended = this.#life.signal;
  }

  /** `onCall` gets each hook call as it came, and as we read it. */
  watch(pid: number, onCall: (payload: unknown, event: AgentEvent | undefined) => void): void {
    const { id, dir, terminal, framework } = this.pane;
    const spool = new SpoolReader(dir);
    const end = (cause: string): void => this.end(new ProviderError('unavailable', cause.trim()));
    const drain = (): void => {
      try {
        for (const call of this.ended.aborted ? [] : spool.take()) {
          const event = framework.decodeHook(call.payload);
          onCall(call.payload, event);
          if (event) this.#listener?.(event);
          call.settle(event && 'call' in event ? framework.encodeAnswer(event, NO_TOOLS) : undefined);
        }
      } catch (error) {
        end(`The hooks of pane ${id} cannot be read: ${error}`);
      }
    };
    spool.watch(drain, this.ended);
    drain();
    terminal.watchExit(
      { id, dir, pid },
      ({ status, lastLines }) =>
        end(`${framework.title} ended (${status ?? 'its pane is gone'}).\n${lastLines}`),
      this.ended,
    );
  }

  /** Types text that is already clean, and resolves with the first event after it that `isEnd` accepts. */
  async exchange(text: string, isEnd: (event: AgentEvent) => boolean, pane = this.pane): Promise<AgentEvent> {
    this.ended.throwIfAborted();
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    const typing = { text, key: `text-${++this.#typed}` };
    const type = async (): Promise<never> => {
      // The key keeps it to one paste. Later rounds only press Enter, and only if the box still holds the text.
      for (let wait = ENTER_CHECK_MS; ; wait *= 2) {
        await typeText(pane, typing, waiting.signal);
        await pause(wait, undefined, { signal: waiting.signal });
      }
    };
    const heard = new Promise<AgentEvent>((resolve) => {
      this.#listener = (event) => isEnd(event) && resolve(event);
    });
    this.ended.addEventListener('abort', stop);
    try {
      return await Promise.race([heard, type()]);
    } catch (error) {
      throw this.ended.reason ?? error;
    } finally {
      this.ended.removeEventListener('abort', stop);
      // Aborting builds errors with stack traces, which the caller need not wait for.
      setImmediate(stop);
    }
  }

  /** Stops listening, and fails whatever waits. */
  end(reason: unknown): void {
    this.#life.abort(reason);
  }

  async close(): Promise<void> {
    const { pane } = this;
    this.end(new ProviderError('unavailable', 'The pane was closed.'));
    await pane.terminal
      .close(pane.id)
      .then(() => pane.removeFolder())
      .finally(this.#release);
  }
}

/** What a former daemon's panes hold is unknown, so none is adopted. Start-up does not wait for them to close. */
export function paneSweeper({ home, panes, terminal }: Runtime, kinds: string[]): WorkerSpec {
  const sweep = async (): Promise<void> => {
    for (const id of await readdir(panesFolder(home)).catch(() => [])) {
      if (!kinds.some((kind) => id.startsWith(`${kind}-`)) || panes.isTracked(id)) continue;
      await terminal.close(id);
      await rm(join(panesFolder(home), id), { recursive: true, force: true });
    }
  };
  return { id: 'pane-sweeper', restart: 'temporary', start: (scope) => void scope.run(fromPromise(sweep)) };
}
