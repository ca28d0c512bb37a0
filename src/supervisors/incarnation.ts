/**
 * One life of one child, which is what a process is to OTP. It reports at most one start and exactly one exit. By the
 * exit its actor is stopped, its signal is aborted, and its cleanups have finished or overrun the deadline.
 */
import { setMaxListeners } from 'node:events';
import type { Actor, AnyActorLogic } from 'xstate';
import type { Environment } from './environment.js';
import { type ExitReason, isClean, KILLED, NORMAL, SHUTDOWN } from './exit-reason.js';
import { type ActorOwner, RootActor } from './root-actor.js';
import type { Scope } from './scope.js';
import { IGNORE, type Shutdown, type StartAnswer } from './spec.js';
import type { Supervisor } from './supervisor.js';

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** Shared, because capturing a stack for each abort would cost more than the rest of a restart. */
const ENDED = new DOMException('The supervised child has ended', 'AbortError');

/** How far a start got. */
export type Beginning = 'started' | 'ignored' | 'failed';

export interface Monitor {
  readonly path: string;
  readonly shutdown: Shutdown;
  started(): void;
  cleanupFailed(error: unknown): void;
  /** The deadline has passed, so whatever else belongs to this incarnation must end now. */
  abandoned(): void;
  exited(reason: ExitReason, beginning: Beginning): void;
}

/** `preparing`: in `start`. `initializing`: its machine is not ready. `finishing`: its machine was told to end. */
type Phase = 'preparing' | 'initializing' | 'running' | 'finishing' | 'cleaning' | 'exited';

export class Incarnation implements Scope, ActorOwner {
  readonly path: string;
  readonly #monitor: Monitor;
  readonly #environment: Environment;
  readonly #cleanups: (() => unknown)[] = [];
  #phase: Phase = 'preparing';
  #beginning: Beginning = 'failed';
  #reason: ExitReason | undefined;
  #root: RootActor | undefined;
  #controller: AbortController | undefined;
  #unsettledStart: Promise<void> | undefined;
  #deadline: { timer: unknown } | undefined;

  constructor(monitor: Monitor, environment: Environment) {
    this.path = monitor.path;
    this.#monitor = monitor;
    this.#environment = environment;
  }

  /** Set from the moment that it ends, which is before its cleanups run. */
  get reason(): ExitReason | undefined {
    return this.#reason;
  }

  get root(): RootActor | undefined {
    return this.#reason ? undefined : this.#root;
  }

  get status(): 'starting' | 'running' | 'stopping' {
    if (this.#phase === 'preparing' || this.#phase === 'initializing') return 'starting';
    return this.#phase === 'running' ? 'running' : 'stopping';
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      setMaxListeners(0, this.#controller.signal);
      if (this.#reason) this.#controller.abort(ENDED);
    }
    return this.#controller.signal;
  }

  // The scope's methods are bound, so that a worker can destructure them or pass them on.
  readonly defer = (cleanup: () => unknown): void => {
    if (this.#phase === 'exited') void this.#clean(cleanup);
    else this.#cleanups.push(cleanup);
  };

  readonly crash = (error: unknown): void => this.end({ type: 'crashed', error });

  readonly guard =
    <A extends unknown[]>(fn: (...args: A) => unknown) =>
    (...args: A): void => {
      if (!this.#reason) this.attempt(() => fn(...args));
    };

  readonly run = <Logic extends AnyActorLogic>(logic: Logic, options?: { input?: unknown }): Actor<Logic> => {
    if (this.#root) throw new Error(`${this.path} already runs an actor`);
    if (this.#beginning === 'started') throw new Error(`${this.path} can run an actor only from its start`);
    this.#root = new RootActor(this, this.#environment, logic, options?.input);
    return this.#root.actor as Actor<Logic>;
  };

  readonly lookup = (path: string): Supervisor | undefined =>
    this.#environment.registry.get(path)?.supervisor;

  begin(start: () => StartAnswer | Promise<StartAnswer>): void {
    this.attempt(() => {
      const answer = start();
      if (isThenable(answer)) this.#unsettledStart = this.#awaitStart(answer);
      else this.#prepared(answer);
    });
  }

  attempt(fn: () => unknown): void {
    try {
      const result = fn();
      if (isThenable(result)) result.then(undefined, this.crash);
    } catch (error) {
      this.crash(error);
    }
  }

  ready(): void {
    if (this.#phase !== 'initializing') return;
    this.#phase = 'running';
    this.#beginning = 'started';
    this.#monitor.started();
  }

  /** Ends it in good order, within its deadline. */
  shutDown(): void {
    if (this.#monitor.shutdown === 'brutal_kill') this.abandon();
    if (this.#reason || this.#phase === 'finishing') return;
    const root = this.#phase === 'preparing' ? undefined : this.#root;
    this.#phase = 'finishing';
    this.attempt(() => {
      if (!root?.askToShutDown()) this.end(SHUTDOWN);
    });
    if (!this.#reason) this.#startDeadline();
  }

  /** Ends it with no warning. Its cleanups are still awaited, unless they are what it is busy with. */
  kill(): void {
    if (this.#reason) this.abandon();
    else this.end(KILLED);
  }

  /** The first reason stands. */
  end(reason: ExitReason): void {
    if (this.#reason) return;
    this.#reason = this.#phase === 'finishing' && reason.type === 'normal' ? SHUTDOWN : reason;
    this.#phase = 'cleaning';
    this.#root?.actor.stop();
    this.#controller?.abort(ENDED);
    // Later, because the caller may be in the middle of a transition, or of `start`.
    void Promise.resolve().then(() => this.#unwind());
  }

  /** Exits now. The cleanups that are left are called, but not awaited. */
  abandon(): void {
    if (this.#phase === 'exited') return;
    this.end(KILLED);
    this.#spoil(KILLED);
    this.#monitor.abandoned();
    this.#exit();
  }

  async #awaitStart(answer: PromiseLike<unknown>): Promise<void> {
    try {
      this.#prepared(await answer);
    } catch (error) {
      this.crash(error);
    }
  }

  #prepared(answer: unknown): void {
    this.#unsettledStart = undefined;
    if (this.#phase !== 'preparing') return;
    if (answer === IGNORE) {
      this.#beginning = 'ignored';
      this.end(NORMAL);
      return;
    }
    this.#phase = 'initializing';
    if (this.#root) this.#root.actor.start();
    else this.ready();
  }

  async #unwind(): Promise<void> {
    while (this.#phase === 'cleaning') {
      const cleanup = this.#cleanups.pop();
      // A `start` that was cut short may yet acquire something, which must be released before the next start.
      const unfinished = cleanup ? this.#clean(cleanup) : this.#unsettledStart;
      if (!cleanup) this.#unsettledStart = undefined;

      if (unfinished && this.#monitor.shutdown === 'brutal_kill') {
        this.#monitor.abandoned();
        this.#exit();
      } else if (unfinished) {
        this.#startDeadline();
        await unfinished;
      } else if (!cleanup) {
        this.#exit();
      }
    }
  }

  #clean(cleanup: () => unknown): PromiseLike<unknown> | undefined {
    const failed = (error: unknown): void => {
      this.#monitor.cleanupFailed(error);
      if (this.#phase === 'cleaning') this.#spoil({ type: 'crashed', error });
    };
    try {
      const result = cleanup();
      if (isThenable(result)) return Promise.resolve(result).catch(failed);
    } catch (error) {
      failed(error);
    }
    return undefined;
  }

  /** An exit whose cleanup went wrong is no longer clean. A crash keeps its first cause. */
  #spoil(reason: ExitReason): void {
    if (this.#reason && isClean(this.#reason)) this.#reason = reason;
  }

  #startDeadline(): void {
    const { shutdown } = this.#monitor;
    if (this.#deadline || this.#phase === 'exited' || typeof shutdown !== 'number' || shutdown === Infinity)
      return;
    const timer = this.#environment.clock.setTimeout(() => this.abandon(), Math.min(shutdown, MAX_TIMER_MS));
    this.#deadline = { timer };
  }

  #exit(): void {
    if (this.#phase === 'exited') return;
    this.#phase = 'exited';
    if (this.#deadline) this.#environment.clock.clearTimeout(this.#deadline.timer);
    for (const cleanup of this.#cleanups.splice(0).reverse()) void this.#clean(cleanup);
    this.#monitor.exited(this.#reason ?? KILLED, this.#beginning);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}
