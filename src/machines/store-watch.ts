/** Shows the store's faults until they are over. While nothing is wrong it does nothing. */
import { emit, setup } from 'xstate';
import { task, unprovided } from './effects.js';

export const storeWatchMachine = setup({
  types: {
    events: {} as { type: 'write.failed' },
    emitted: {} as { type: 'degraded' } | { type: 'healed' },
  },
  actors: { probe: task() },
  guards: { lacksRoom: (): boolean => unprovided(), hasDamagedFiles: (): boolean => unprovided() },
  delays: { recheck: 1000 },
}).createMachine({
  id: 'store-watch',
  initial: 'starting',
  states: {
    starting: {
      always: [
        { guard: 'lacksRoom', target: 'full' },
        { guard: 'hasDamagedFiles', target: 'damaged' },
        'sound',
      ],
    },
    sound: { on: { 'write.failed': 'full' } },
    full: {
      entry: emit({ type: 'degraded' }),
      initial: 'waiting',
      states: {
        waiting: { after: { recheck: 'probing' } },
        probing: { invoke: { src: 'probe', onDone: '#mended', onError: 'waiting' } },
      },
    },
    damaged: {
      entry: emit({ type: 'degraded' }),
      on: { 'write.failed': 'full' },
      initial: 'waiting',
      states: {
        waiting: {
          after: {
            recheck: [{ guard: 'hasDamagedFiles', target: 'waiting', reenter: true }, { target: '#mended' }],
          },
        },
      },
    },
    mended: {
      id: 'mended',
      always: [
        { guard: 'lacksRoom', target: 'full' },
        { guard: 'hasDamagedFiles', target: 'damaged' },
        { target: 'sound', actions: emit({ type: 'healed' }) },
      ],
    },
  },
});
