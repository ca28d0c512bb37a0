/** Proves one CLI's detectors soon after start, at each interval, and when the CLI has changed. See specs/detectors.md. */
import { setup } from 'xstate';
import { task, unprovided } from './effects.js';

export const canaryMachine = setup({
  types: { input: {} as { intervalMs: number }, context: {} as { intervalMs: number } },
  actors: { prove: task<'done' | 'gave-way'>() },
  guards: { hasCliChanged: unprovided as () => boolean },
  delays: { settle: 3000, retry: 60_000, lookAtCli: 30_000, interval: ({ context }) => context.intervalMs },
}).createMachine({
  id: 'canary',
  context: ({ input }) => input,
  initial: 'starting',
  states: {
    starting: { after: { settle: 'proving' } },
    proving: {
      invoke: {
        src: 'prove',
        onDone: [
          { guard: ({ event }) => event.output === 'gave-way', target: 'deferred' },
          { target: 'resting' },
        ],
      },
    },
    deferred: { after: { retry: 'proving' } },
    resting: {
      after: { interval: 'proving' },
      initial: 'watching',
      states: {
        watching: {
          after: {
            lookAtCli: [
              { guard: 'hasCliChanged', target: '#canary.proving' },
              { target: 'watching', reenter: true },
            ],
          },
        },
      },
    },
  },
});
