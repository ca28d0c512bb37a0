/**
 * Remembers the little that a viewer needs of the time before they came: the newest events on the bus, without
 * their long texts, and each machine's last transitions. Nothing is copied deeply, redacted or serialised until
 * somebody listens.
 */
import { EventEmitter } from 'node:events';
import { type AnyActorRef, type AnyMachineSnapshot, isMachineSnapshot, type StateValue } from 'xstate';
import type { Bus } from '../../bus/index.js';
import type { Scope, Supervisor, WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import { nodesOf } from '../supervision.js';

const EVENTS_KEPT = 1000;
const TRANSITIONS_KEPT = 30;
const SHORT_TEXT = 200;

export interface BusRecord {
  /** Counts up from the daemon's start. */
  seq: number;
  at: number;
  subject: string;
  payload: unknown;
}

export interface Step {
  at: number;
  /** Undefined for the state in which the machine was found. */
  event: string | undefined;
  value: StateValue;
}

export interface Followed {
  path: string;
  snapshot: AnyMachineSnapshot;
  /** Oldest first. */
  steps: Step[];
}

export class Recorder extends EventEmitter<{ event: [BusRecord]; actor: [Followed] }> {
  /** The running machines, by path. */
  readonly actors = new Map<string, Followed>();
  readonly #ring: BusRecord[] = [];
  #seq = 0;

  /** Oldest first. */
  events(): BusRecord[] {
    return this.#ring.toSorted((a, b) => a.seq - b.seq);
  }

  worker(bus: Bus): WorkerSpec {
    this.setMaxListeners(0);
    return {
      id: 'recorder',
      start: (scope) => {
        const root = scope.lookup('root') as Supervisor;
        const follow = ({ path }: { path: string }): void => this.#follow(scope, path, root.actorAt(path));
        bus.tap('>', (payload, { subject }) => this.#record(subject, payload), within(scope));
        bus.subscribe('supervisor.child.started', follow, within(scope));
        bus.subscribe('supervisor.child.exited', ({ path }) => this.actors.delete(path), within(scope));
        scope.defer(() => this.actors.clear());
        nodesOf(root.tree()).forEach(follow);
      },
    };
  }

  #record(subject: string, payload: unknown): void {
    const record = { seq: this.#seq++, at: Date.now(), subject, payload };
    this.emit('event', record);
    this.#ring[record.seq % EVENTS_KEPT] = { ...record, payload: shortFields(payload) };
  }

  #follow(scope: Scope, path: string, actor: AnyActorRef | undefined): void {
    const snapshot: unknown = actor?.getSnapshot();
    if (!actor || !isMachineSnapshot(snapshot)) return;
    const steps: Step[] = [{ at: Date.now(), event: undefined, value: snapshot.value }];
    const followed = { path, snapshot, steps };
    this.actors.set(path, followed);
    this.emit('actor', followed);

    const watch = actor.system.inspect((inspected) => {
      if (inspected.type !== '@xstate.snapshot' || inspected.actorRef !== actor) return;
      if (scope.signal.aborted) return watch.unsubscribe();
      if (inspected.snapshot === followed.snapshot) return;
      followed.snapshot = inspected.snapshot as AnyMachineSnapshot;
      const step = { at: Date.now(), event: inspected.event.type, value: followed.snapshot.value };
      if (steps.push(step) > TRANSITIONS_KEPT) steps.shift();
      // This runs inside the machine's own step, where a viewer's fault would be the machine's crash.
      if (this.listenerCount('actor') > 0) scope.guard(() => this.emit('actor', followed))();
    });
  }
}

function shortFields(payload: unknown): Record<string, unknown> {
  const kept: Record<string, unknown> = {};
  if (typeof payload !== 'object') return kept;
  for (const key in payload) {
    const value: unknown = payload[key as keyof object];
    const isShort = typeof value === 'string' ? value.length <= SHORT_TEXT : typeof value !== 'object';
    if (isShort) kept[key] = value;
  }
  return kept;
}
