/** Keeps one session booted for the next new topic. Without it that topic only starts more slowly. */
import { assign, emit, setup } from 'xstate';
import { outageOf } from '../policies/outage.js';
import { task, watcher } from './effects.js';

export const spareMachine = setup({
  types: {
    context: {} as { failures: number },
    events: {} as { type: 'spare.taken' } | { type: 'spare.spoiled' },
    emitted: {} as { type: 'ready' } | { type: 'unavailable'; cause: string },
  },
  actors: { boot: task(), offer: watcher(), discard: task() },
  delays: {
    /** Booting at once would take the processor from the first turn of the topic that has just come. */
    breather: 1000,
    /** A CLI reads its settings and login when it starts. */
    shelfLife: 30 * 60_000,
    backoff: ({ context }) => Math.min(1000 * 2 ** context.failures, 5 * 60_000),
  },
}).createMachine({
  id: 'spare',
  context: { failures: 0 },
  initial: 'booting',
  states: {
    booting: {
      invoke: {
        src: 'boot',
        onDone: 'ready',
        onError: {
          target: 'discarding',
          actions: [
            assign({ failures: ({ context }) => context.failures + 1 }),
            emit(({ event }) => ({ type: 'unavailable', cause: outageOf(event.error).cause })),
          ],
        },
      },
    },
    ready: {
      entry: [assign({ failures: 0 }), emit({ type: 'ready' })],
      invoke: { src: 'offer' },
      on: { 'spare.taken': 'taken', 'spare.spoiled': 'discarding' },
      after: { shelfLife: 'discarding' },
    },
    taken: { after: { breather: 'booting' } },
    discarding: { invoke: { src: 'discard', onDone: 'backingOff' } },
    backingOff: { after: { backoff: 'booting' } },
  },
});
