/**
 * Keeps track of the running actors in one actor system, to stop those that a crash strands. XState leaves a crashed
 * machine's children running, and a snapshot may not list them all, so they are counted from inspection events.
 */
import type { AnyActor, AnyActorScope, InspectionEvent } from 'xstate';

/** What `actor.stop()` sends. That method itself refuses to stop any actor but a root. */
const STOP = { type: 'xstate.stop' };

export class ActorCensus {
  readonly #running = new Set<AnyActor>();

  observe(event: InspectionEvent): void {
    if (event.type === '@xstate.snapshot') {
      const { status } = event.snapshot;
      if (status === 'done' || status === 'stopped') this.#running.delete(event.actorRef as AnyActor);
    } else if (event.type === '@xstate.event') {
      const source = event.sourceRef as AnyActor | undefined;
      if (event.event.type === 'xstate.init') this.#running.add(event.actorRef as AnyActor);
      else if (source?.getSnapshot().status === 'error') this.releaseCrashed(source);
    }
  }

  /** Stops the children of a crashed actor, youngest first, and runs its own cleanup if it is a callback. */
  releaseCrashed(crashed: AnyActor): void {
    if (!this.#running.delete(crashed)) return;
    if (this.#running.size > 0) {
      const orphans = [...this.#running].filter((actor) => actor._parent === crashed);
      for (const orphan of orphans.reverse()) orphan.send(STOP);
    }
    if (typeof crashed.logic.config === 'function') disposeCallback(crashed);
  }
}

/** A crashed actor takes no more events, so the stop event is handed straight to its logic. */
function disposeCallback(actor: AnyActor): void {
  try {
    actor.logic.transition(actor.getSnapshot(), STOP, { self: actor } as unknown as AnyActorScope);
  } catch {
    // XState drops what a callback's cleanup throws on an ordinary stop too, and the crash is already reported.
  }
}
