/** Runs the sentinel machine beside one topic's session, on duty in the states that it names. */
import { fromPromise } from 'xstate';
import { type Rung, sentinelMachine } from '../../machines/sentinel.js';
import type { Scope, WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import type { SessionView } from '../session/session-list.js';

/** Acts at once and returns nothing, or returns a ladder to climb. */
export type Examine = (signal: AbortSignal) => Promise<Rung[] | undefined>;

export interface SentinelSpec {
  name: string;
  topicId: number;
  checkMs: number;
  /** By default, while the session is busy. */
  isOnDuty?(session: SessionView): boolean;
  start(scope: Scope): Examine;
}

export function sentinel(runtime: Runtime, spec: SentinelSpec): WorkerSpec {
  const { name, topicId, checkMs, isOnDuty = ({ state }) => state === 'busy' } = spec;
  return {
    id: `${name}-sentinel`,
    start(scope) {
      const examine = spec.start(scope);
      const machine = sentinelMachine.provide({
        actors: {
          examine: fromPromise(async ({ signal }) => (await examine(signal)) ?? []),
          climb: fromPromise(({ input }) => input.take()),
        },
      });
      const actor = scope.run(machine, { input: { checkMs } });
      let wasOnDuty = false;
      const follow = (session: SessionView | undefined): void => {
        if (!session || isOnDuty(session) === wasOnDuty) return;
        wasOnDuty = !wasOnDuty;
        actor.send({ type: wasOnDuty ? 'duty.began' : 'duty.ended' });
      };
      runtime.bus.subscribe(`session.${topicId}.*`, follow, within(scope));
      follow(runtime.sessions.of(topicId));
    },
  };
}
