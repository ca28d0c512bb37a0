/**
 * One run of a supervisor: OTP's rules for starting, restarting and stopping children. Calls and restarts take turns,
 * as in a process's mailbox; a dynamic supervisor has a turn order for each id, so no child waits for another. Its
 * own end waits for no turn, so every job checks after each pause that the supervisor still runs.
 */
import type { AnyActorRef } from 'xstate';
import { checkChildren, checkSpec } from './check-spec.js';
import { Child, type Parent, type StartResult } from './child.js';
import type { Environment } from './environment.js';
import { SpecError, StartError } from './errors.js';
import { type ExitReason, isClean } from './exit-reason.js';
import type { Incarnation } from './incarnation.js';
import { Lanes } from './lanes.js';
import { RestartBudget } from './restart-budget.js';
import { type AnySupervisorSpec, type ChildSpec, IGNORE, type StartAnswer } from './spec.js';
import type { ChildCount, ChildInfo, StartOutcome, Supervisor, TreeNode } from './supervisor.js';

const GAVE_UP: ExitReason = Object.freeze({ type: 'shutdown', detail: 'reached_max_restart_intensity' });
const AUTO_SHUTDOWN: ExitReason = Object.freeze({ type: 'shutdown', detail: 'auto_shutdown' });

type Refused<Error> = { ok: false; error: Error };

export class Supervision implements Supervisor, Parent {
  readonly path: string;
  readonly exited: Promise<ExitReason>;

  readonly #spec: AnySupervisorSpec;
  readonly #self: Child;
  readonly #incarnation: Incarnation;
  readonly #environment: Environment;
  readonly #isDynamic: boolean;
  readonly #budget: RestartBudget;
  readonly #lanes = new Lanes();
  readonly #children = new Map<string, Child>();
  readonly #retries = new Set<NodeJS.Immediate>();

  constructor(spec: AnySupervisorSpec, self: Child, incarnation: Incarnation, environment: Environment) {
    this.path = self.path;
    this.exited = self.nextExit();
    this.#spec = spec;
    this.#self = self;
    this.#incarnation = incarnation;
    this.#environment = environment;
    this.#isDynamic = spec.strategy === 'dynamic';
    this.#budget = new RestartBudget(spec.intensity ?? 1, spec.period ?? 5000);
    incarnation.defer(() => this.#stopChildren());
  }

  /** In start order. */
  get children(): Child[] {
    return [...this.#children.values()];
  }

  get #isRunning(): boolean {
    return !this.#incarnation.reason;
  }

  /** Starts the listed children. A failure ends the incarnation, whose cleanup then rolls back the others. */
  start(): StartAnswer | Promise<void> {
    const { children = [] } = this.#spec;
    const specs = typeof children === 'function' ? children() : children;
    if (specs === IGNORE) return IGNORE;
    if (typeof children === 'function') checkChildren(specs, this.#spec);
    return this.#lanes.run('', async () => {
      for (const spec of specs) {
        if (!this.#isRunning) return;
        const result = await this.#startOrForget(this.#add(spec));
        if (result instanceof StartError) this.#incarnation.crash(result);
      }
    });
  }

  async startChild(spec: ChildSpec): ReturnType<Supervisor['startChild']> {
    try {
      checkSpec(spec, this.#spec);
    } catch (cause) {
      if (cause instanceof SpecError) return { ok: false, error: 'invalid_spec', cause };
      throw cause;
    }
    return this.#inTurn(spec.id, async () => {
      const present = this.#children.get(spec.id);
      if (present)
        return refuse(present.incarnation || this.#isDynamic ? 'already_started' : 'already_present');
      if (this.#children.size >= (this.#spec.maxChildren ?? Infinity)) return refuse('max_children');
      const child = this.#add(spec);
      const result = await this.#startOrForget(child);
      if (result instanceof StartError) this.#forget(child);
      return this.#outcomeOf(result);
    });
  }

  terminateChild(id: string): ReturnType<Supervisor['terminateChild']> {
    return this.#inTurn(id, async () => {
      const child = this.#children.get(id);
      if (!child) return refuse('not_found');
      await child.stop();
      this.#retire(child);
      return { ok: true } as const;
    });
  }

  restartChild(id: string): ReturnType<Supervisor['restartChild']> {
    return this.#inTurn(id, async () => {
      const child = this.#stoppedChild(id);
      return child instanceof Child ? this.#outcomeOf(await this.#startOrForget(child)) : child;
    });
  }

  deleteChild(id: string): ReturnType<Supervisor['deleteChild']> {
    return this.#inTurn(id, () => {
      const child = this.#stoppedChild(id);
      if (!(child instanceof Child)) return child;
      this.#forget(child);
      return { ok: true } as const;
    });
  }

  whichChildren(): ChildInfo[] {
    return this.children.reverse().map((child) => child.info());
  }

  countChildren(): ChildCount {
    const { children } = this;
    const supervisors = children.filter(({ spec }) => spec.type === 'supervisor').length;
    const active = children.filter(({ incarnation }) => incarnation).length;
    return { specs: children.length, active, workers: children.length - supervisors, supervisors };
  }

  stop(): Promise<ExitReason> {
    this.#incarnation.shutDown();
    return this.exited;
  }

  tree(): TreeNode {
    return this.#self.tree();
  }

  kill(path: string): boolean {
    if (!`${path}/`.startsWith(`${this.path}/`)) return false;
    const target = this.#environment.registry.get(path)?.incarnation;
    target?.kill();
    return target !== undefined;
  }

  lookup(path: string): Supervisor | undefined {
    return this.#incarnation.lookup(path);
  }

  actorAt(path: string): AnyActorRef | undefined {
    return this.#environment.registry.get(path)?.incarnation?.root?.actor;
  }

  supervise(spec: AnySupervisorSpec, child: Child, incarnation: Incarnation): Supervision {
    return new Supervision(spec, child, incarnation, this.#environment);
  }

  childExited(child: Child, reason: ExitReason, wasAsked: boolean): void {
    const isExpected = wasAsked || !this.#isRunning;
    if (
      !isExpected &&
      (child.restart === 'permanent' || (child.restart === 'transient' && !isClean(reason)))
    ) {
      child.awaitsRestart = true;
      void this.#inTurn(child.spec.id, () => this.#restart(child));
      return;
    }
    this.#retire(child);
    if (!isExpected && child.spec.significant)
      void this.#inTurn(child.spec.id, () => this.#autoShutDown(child));
  }

  abandonChildren(): void {
    for (const child of this.children.reverse()) void child.stop('abandon');
  }

  #inTurn<Result>(id: string, job: () => Result | Promise<Result>): Promise<Result | Refused<'not_running'>> {
    return this.#lanes.run<Result | Refused<'not_running'>>(this.#isDynamic ? id : '', () =>
      this.#isRunning ? job() : refuse('not_running'),
    );
  }

  async #restart(exited: Child): Promise<void> {
    // A sibling's restart may have brought it back, or `terminateChild` may have called it off.
    if (!exited.awaitsRestart) return;
    if (!this.#budget.spend(this.#environment.clock.now())) {
      this.#environment.emit({
        type: 'supervisor.gave_up',
        path: this.path,
        id: this.#spec.id,
        reason: GAVE_UP,
      });
      this.#incarnation.end(GAVE_UP);
      return;
    }

    const group = this.#groupOf(exited);
    for (const child of group.toReversed()) {
      if (child.incarnation && this.#isRunning) await child.stop();
    }
    for (const child of group) {
      if (!this.#isRunning) return;
      if (child.restart === 'temporary') continue;
      if ((await this.#startOrForget(child)) instanceof StartError) {
        // The retry covers the rest of the group, so their own exits must not be counted as well.
        for (const later of group.slice(group.indexOf(child))) later.awaitsRestart = false;
        this.#retry(child);
        return;
      }
    }
  }

  #groupOf(child: Child): Child[] {
    if (this.#spec.strategy === 'one_for_all') return this.children;
    if (this.#spec.strategy !== 'rest_for_one') return [child];
    const { children } = this;
    return children.slice(children.indexOf(child));
  }

  /** The event loop turns first, so that a start that always fails cannot shut out a call to stop it. */
  #retry(child: Child): void {
    if (!this.#isRunning) return;
    child.awaitsRestart = true;
    const retry = setImmediate(() => {
      this.#retries.delete(retry);
      void this.#inTurn(child.spec.id, () => this.#restart(child));
    });
    this.#retries.add(retry);
  }

  #autoShutDown(exited: Child): void {
    // A sibling's restart may have brought it back.
    if (exited.status !== 'stopped') return;
    if (this.#spec.autoShutdown === 'all_significant') {
      for (const { spec, status } of this.#children.values())
        if (spec.significant && status !== 'stopped') return;
    }
    this.#incarnation.end(AUTO_SHUTDOWN);
  }

  async #stopChildren(): Promise<void> {
    for (const retry of this.#retries) clearImmediate(retry);
    const newestFirst = this.children.reverse();
    if (this.#incarnation.reason?.type === 'killed')
      await Promise.all(newestFirst.map((child) => child.stop('kill')));
    else if (this.#isDynamic) await Promise.all(newestFirst.map((child) => child.stop()));
    else for (const child of newestFirst) await child.stop();
    this.#children.clear();
  }

  #add(spec: ChildSpec): Child {
    const child = new Child(spec, `${this.path}/${spec.id}`, this, this.#environment);
    this.#children.set(spec.id, child);
    return child;
  }

  async #startOrForget(child: Child): Promise<StartResult> {
    const result = await child.start();
    if (result === 'ignored') this.#retire(child);
    return result;
  }

  /** A child that stays down keeps its spec only if it could be started by hand. */
  #retire(child: Child): void {
    if (this.#isDynamic || child.restart === 'temporary') this.#forget(child);
  }

  #forget(child: Child): void {
    if (this.#children.get(child.spec.id) === child) this.#children.delete(child.spec.id);
  }

  #stoppedChild(id: string): Child | Refused<'dynamic' | 'not_found' | 'running' | 'restarting'> {
    if (this.#isDynamic) return refuse('dynamic');
    const child = this.#children.get(id);
    if (!child) return refuse('not_found');
    if (child.incarnation) return refuse('running');
    return child.awaitsRestart ? refuse('restarting') : child;
  }

  #outcomeOf(result: StartResult): StartOutcome<never> {
    if (result === 'started') return { ok: true };
    if (result === 'ignored') return { ok: true, ignored: true };
    return this.#isRunning ? { ok: false, error: 'start_failed', cause: result } : refuse('not_running');
  }
}

function refuse<const Error extends string>(error: Error): Refused<Error> {
  return { ok: false, error };
}
