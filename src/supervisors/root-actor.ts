/**
 * A worker's XState actor, as OTP would have it: it says when it is ready, can be asked to shut down, and ends with a
 * reason. Its crash, or that of one of its listeners, is the worker's and never an uncaught exception.
 */
import {
  type AnyActor,
  type AnyActorLogic,
  type AnyMachineSnapshot,
  createActor,
  type EventObject,
  type InspectionEvent,
  isMachineSnapshot,
  type Observer,
  type StateValue,
  toObserver,
} from 'xstate';
import { ActorCensus } from './actor-census.js';
import type { Environment } from './environment.js';
import { type ExitReason, reasonFromOutput, SHUTDOWN } from './exit-reason.js';

const SHUTDOWN_EVENT = { type: 'shutdown' };

export interface ActorOwner {
  readonly path: string;
  ready(): void;
  end(reason: ExitReason): void;
  /** Calls a function, and crashes the owner if it throws or rejects. */
  attempt(fn: () => unknown): void;
}

export class RootActor {
  readonly actor: AnyActor;
  readonly #census = new ActorCensus();
  #lastEvent: EventObject | undefined;

  constructor(owner: ActorOwner, environment: Environment, logic: AnyActorLogic, input: unknown) {
    const next = (event: InspectionEvent): void => {
      if (event.type === '@xstate.microstep' && event.actorRef === this.actor) this.#lastEvent = event.event;
      this.#census.observe(event);
      environment.inspect(owner.path, event);
    };
    this.actor = createActor(logic, { input, clock: environment.clock, inspect: next });
    this.actor.subscribe({
      next: (snapshot: unknown) => {
        if (!isMachineSnapshot(snapshot) || !snapshot.hasTag('initializing')) owner.ready();
      },
      error: (error) => {
        this.#census.releaseCrashed(this.actor);
        owner.end({ type: 'crashed', error });
      },
      complete: () => owner.attempt(() => owner.end(this.#finalReason())),
    });
    guardListeners(this.actor, owner);
  }

  /** The machine's state as dotted text. Logic that is not a machine has none. */
  get state(): string | undefined {
    const snapshot: unknown = this.actor.getSnapshot();
    return isMachineSnapshot(snapshot) ? leavesOf(snapshot.value).join(', ') : undefined;
  }

  /** Sends `shutdown` if the machine can take it, and says whether it could. */
  askToShutDown(): boolean {
    const snapshot: unknown = this.actor.getSnapshot();
    if (!isMachineSnapshot(snapshot) || !snapshot.can(SHUTDOWN_EVENT)) return false;
    this.actor.send(SHUTDOWN_EVENT);
    return true;
  }

  #finalReason(): ExitReason {
    const snapshot = this.actor.getSnapshot();
    if (snapshot.status !== 'done') return SHUTDOWN;
    return reasonFromOutput(isMachineSnapshot(snapshot) ? this.#outputOf(snapshot) : snapshot.output);
  }

  /** XState discards a top-level final state's output unless the machine has an `output` of its own. */
  #outputOf({ machine, value, context, output }: AnyMachineSnapshot): unknown {
    if (machine.root.output !== undefined || typeof value !== 'string') return output;
    const given: unknown = machine.root.states[value]?.output;
    return typeof given === 'function' ? given({ context, event: this.#lastEvent, self: this.actor }) : given;
  }
}

/** XState rethrows from a timer both what a listener throws and any crash that a subscriber does not handle. */
function guardListeners(actor: AnyActor, owner: ActorOwner): void {
  const { on, subscribe } = actor;
  actor.on = (type, handler) => on.call(actor, type, (event) => owner.attempt(() => handler(event as never)));
  actor.subscribe = (...listeners: Parameters<typeof toObserver>) => {
    const given = toObserver(...listeners);
    const observer: Observer<unknown> = {
      next: (snapshot) => owner.attempt(() => given.next?.(snapshot)),
      error: (error) => owner.attempt(() => given.error?.(error)),
      complete: () => owner.attempt(() => given.complete?.()),
    };
    return subscribe.call(actor, observer as never);
  };
}

function leavesOf(value: StateValue): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value).flatMap(([key, inner]) => {
    const leaves = leavesOf(inner ?? {});
    return leaves.length === 0 ? [key] : leaves.map((leaf) => `${key}.${leaf}`);
  });
}
