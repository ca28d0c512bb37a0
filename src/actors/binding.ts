/** Ties a supervised child to the bus, so that its subscriptions end with it and its errors are its own. */
import {
  type Actor,
  type AnyStateMachine,
  type CallbackActorLogic,
  type EventObject,
  fromCallback,
} from 'xstate';
import type { Bus } from '../bus/index.js';
import type { Scope } from '../supervisors/index.js';

/** Subscription options under which a handler that throws crashes this child. */
export function within(scope: Scope): { signal: AbortSignal; onError: (error: unknown) => void } {
  return { signal: scope.signal, onError: (error) => scope.crash(error) };
}

/** Runs a machine as this child, and publishes each event that it emits as `<prefix>.<type>`. */
export function bind<Machine extends AnyStateMachine>(
  scope: Scope,
  bus: Bus,
  machine: Machine,
  options: { prefix: string; input?: unknown; about?: () => object },
): Actor<Machine> {
  const { prefix, input, about } = options;
  const actor = scope.run(machine, { input } as never);
  const publish = ({ type, ...details }: EventObject): void =>
    bus.publish(`${prefix}.${type}` as never, { ...about?.(), ...details } as never);
  actor.on('*', scope.guard(publish));
  return actor;
}

/** An effect that runs while its state is active. The signal aborts when the state is left. */
export function whileActive(
  start: (signal: AbortSignal) => void,
): CallbackActorLogic<EventObject, undefined> {
  return fromCallback(() => {
    const active = new AbortController();
    start(active.signal);
    return () => active.abort();
  });
}
