/** What a worker is given each time that it starts. Whatever it ties to its scope ends when it does. */
import type { Actor, AnyActorLogic, InputFrom } from 'xstate';
import type { Supervisor } from './supervisor.js';

export interface Scope {
  /** The ids from the root down to this child, such as `root/topics/topic:7/session`. */
  readonly path: string;
  /** Aborts when this incarnation ends, however it ends, before its cleanups run. */
  readonly signal: AbortSignal;
  /** Adds a cleanup. They run last in, first out, and are awaited within the shutdown deadline, after a crash too. */
  defer(cleanup: () => unknown): void;
  /** Ends this incarnation as a crash. */
  crash(error: unknown): void;
  /** Wraps a callback so that its throw or rejection crashes this child. Once the child has ended it does nothing. */
  guard<A extends unknown[]>(fn: (...args: A) => unknown): (...args: A) => void;
  /**
   * Creates this child's own root actor, unstarted. The supervisor starts it when `start` returns, and events sent
   * before then are queued. At most once, and only from `start`.
   */
  run<Logic extends AnyActorLogic>(logic: Logic, options?: { input?: InputFrom<Logic> }): Actor<Logic>;
  /** The running supervisor at a path from the root. */
  lookup(path: string): Supervisor | undefined;
}
