/**
 * What is degraded right now. Any part joins in by publishing `<part>.degraded` with a `cause`, and later
 * `<part>.healed`.
 */
import { createStore } from '@xstate/store';
import type { Bus } from '../bus/index.js';

export interface Degradation {
  /** The subject without its last word, such as `session.7` or `pool`. */
  part: string;
  cause: string;
  topic?: string;
  resetsAt?: number;
  since: number;
}

export interface Health {
  degradations(): Degradation[];
}

export function watchHealth(bus: Bus): Health {
  const store = createStore({
    context: { degraded: [] as Degradation[] },
    on: {
      degraded: ({ degraded }, { found }: { found: Degradation }) => {
        const since = degraded.find(({ part }) => part === found.part)?.since ?? found.since;
        return { degraded: [...degraded.filter(({ part }) => part !== found.part), { ...found, since }] };
      },
      healed: ({ degraded }, healed: { part: string }) => ({
        degraded: degraded.filter(({ part }) => part !== healed.part),
      }),
    },
  });
  const partOf = (subject: string): string => subject.slice(0, subject.lastIndexOf('.'));

  for (const pattern of ['*.degraded', '*.*.degraded']) {
    bus.tap(pattern, (payload, { subject }) => {
      const { cause, topic, resetsAt } = payload as Degradation;
      store.trigger.degraded({ found: { part: partOf(subject), cause, topic, resetsAt, since: Date.now() } });
    });
  }
  for (const pattern of ['*.healed', '*.*.healed', 'session.*.asleep']) {
    bus.tap(pattern, (_, { subject }) => store.trigger.healed({ part: partOf(subject) }));
  }
  return { degradations: () => store.getSnapshot().context.degraded };
}
