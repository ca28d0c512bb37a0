/** Scans for orphans at a steady pace. A scan that fails is a visible state, which the next good one ends. */
import { emit, setup } from 'xstate';
import { task, unprovided } from './effects.js';

const reaper = setup({
  types: { emitted: {} as { type: 'degraded'; cause: string } | { type: 'healed' } },
  actors: { scan: task() },
  delays: { scanInterval: (): number => unprovided() },
});

export const reaperMachine = reaper.createMachine({
  id: 'reaper',
  initial: 'resting',
  states: {
    resting: { after: { scanInterval: 'scanning' } },
    scanning: {
      invoke: {
        src: 'scan',
        onDone: 'resting',
        onError: {
          target: 'degraded',
          actions: emit(({ event }) => ({ type: 'degraded', cause: String(event.error) })),
        },
      },
    },
    degraded: { after: { scanInterval: 'retrying' } },
    retrying: {
      invoke: {
        src: 'scan',
        onDone: { target: 'resting', actions: emit({ type: 'healed' }) },
        onError: 'degraded',
      },
    },
  },
});
