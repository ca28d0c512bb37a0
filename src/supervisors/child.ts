/**
 * One place in a tree: a spec, and the incarnations that fill it one after another. It starts and stops them and
 * publishes their events. Whether to start another is for its parent to decide.
 */
import type { Environment } from './environment.js';
import { StartError } from './errors.js';
import type { ExitReason } from './exit-reason.js';
import { type Beginning, Incarnation, type Monitor } from './incarnation.js';
import type { AnySupervisorSpec, ChildSpec, Restart, Shutdown } from './spec.js';
import type { Supervision } from './supervision.js';
import type { ChildInfo, TreeNode } from './supervisor.js';

const WORKER_SHUTDOWN_MS = 5000;

export type StartResult = 'started' | 'ignored' | StartError;

export interface Parent {
  /** Makes one run of a child that is itself a supervisor. */
  supervise(spec: AnySupervisorSpec, child: Child, incarnation: Incarnation): Supervision;
  /** A child that had started has exited, whether or not its parent asked it to. Called before the event. */
  childExited(child: Child, reason: ExitReason, wasAsked: boolean): void;
}

export class Child implements Monitor {
  readonly restart: Restart;
  readonly shutdown: Shutdown;
  /** Its supervisor owes it a restart. */
  awaitsRestart = false;

  readonly #parent: Parent;
  readonly #environment: Environment;
  #incarnation: Incarnation | undefined;
  #supervision: Supervision | undefined;
  #starts = 0;
  #lastExit: ExitReason | undefined;
  #wasAsked = false;
  #resolveStart: ((result: StartResult) => void) | undefined;
  readonly #exitListeners: ((reason: ExitReason) => void)[] = [];

  constructor(
    readonly spec: ChildSpec,
    readonly path: string,
    parent: Parent,
    environment: Environment,
  ) {
    this.restart = spec.restart ?? 'permanent';
    this.shutdown = spec.shutdown ?? (spec.type === 'supervisor' ? 'infinity' : WORKER_SHUTDOWN_MS);
    this.#parent = parent;
    this.#environment = environment;
  }

  get incarnation(): Incarnation | undefined {
    return this.#incarnation;
  }

  /** Its current run as a supervisor, unless that is ending. */
  get supervisor(): Supervision | undefined {
    return this.#incarnation?.reason ? undefined : this.#supervision;
  }

  get status(): ChildInfo['status'] {
    return this.#incarnation?.status ?? (this.awaitsRestart ? 'restarting' : 'stopped');
  }

  /** A start that fails resolves only once it has been cleaned up. */
  start(): Promise<StartResult> {
    const { spec } = this;
    const incarnation = new Incarnation(this, this.#environment);
    this.#incarnation = incarnation;
    this.#environment.registry.set(this.path, this);
    this.#starts++;
    this.#wasAsked = false;
    this.awaitsRestart = false;
    return new Promise((resolve) => {
      this.#resolveStart = resolve;
      incarnation.begin(() => {
        if (spec.type !== 'supervisor') return spec.start(incarnation);
        this.#supervision = this.#parent.supervise(spec, this, incarnation);
        return this.#supervision.start();
      });
    });
  }

  /** Ends it at its parent's wish, and cancels any restart that it is owed. */
  async stop(how: 'shutDown' | 'kill' | 'abandon' = 'shutDown'): Promise<void> {
    this.awaitsRestart = false;
    if (!this.#incarnation) return;
    this.#wasAsked = true;
    const exit = this.nextExit();
    this.#incarnation[how]();
    await exit;
  }

  nextExit(): Promise<ExitReason> {
    return new Promise((resolve) => this.#exitListeners.push(resolve));
  }

  info(): ChildInfo {
    const { spec, status, restart, shutdown } = this;
    return { id: spec.id, type: spec.type ?? 'worker', status, restart, shutdown };
  }

  tree(): TreeNode {
    const { spec, path } = this;
    return {
      id: spec.id,
      path,
      type: spec.type ?? 'worker',
      ...(spec.type === 'supervisor' && { strategy: spec.strategy ?? 'one_for_one' }),
      state: this.#incarnation?.root?.state ?? this.status,
      restarts: Math.max(0, this.#starts - 1),
      ...(this.#lastExit && { lastExit: this.#lastExit }),
      children: this.#supervision?.children.map((child) => child.tree()) ?? [],
    };
  }

  started(): void {
    this.#resolveStart?.('started');
    this.#environment.emit({ type: 'child.started', path: this.path, id: this.spec.id });
  }

  cleanupFailed(error: unknown): void {
    const reason: ExitReason = { type: 'crashed', error };
    this.#environment.emit({ type: 'child.cleanup_failed', path: this.path, id: this.spec.id, reason });
  }

  abandoned(): void {
    this.#supervision?.abandonChildren();
  }

  exited(reason: ExitReason, beginning: Beginning): void {
    const { path } = this;
    const { id } = this.spec;
    this.#incarnation = undefined;
    this.#supervision = undefined;
    this.#environment.registry.delete(path);
    for (const listener of this.#exitListeners.splice(0)) listener(reason);

    if (beginning === 'ignored') {
      this.#resolveStart?.('ignored');
      this.#environment.emit({ type: 'child.ignored', path, id });
      return;
    }
    this.#lastExit = reason;
    if (beginning === 'started') this.#parent.childExited(this, reason, this.#wasAsked);
    else this.#resolveStart?.(StartError.of(path, reason));
    const type = beginning === 'failed' && !this.#wasAsked ? 'child.start_failed' : 'child.exited';
    this.#environment.emit({ type, path, id, reason });
  }
}
