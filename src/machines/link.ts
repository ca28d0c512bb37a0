/** The connection to NATS. Each one starts from nothing, so nothing stale is replayed when the server is back. */
import { assign, emit, setup } from 'xstate';
import { task, watcher } from './effects.js';

export const linkMachine = setup({
  types: {
    context: {} as { failures: number },
    events: {} as { type: 'link.lost'; cause: string },
    emitted: {} as { type: 'connected' } | { type: 'healed' } | { type: 'degraded'; cause: string },
  },
  actors: { connect: task(), serve: watcher() },
  delays: { backoff: ({ context }) => Math.min(50 * 2 ** context.failures, 1000) },
  actions: { countFailure: assign({ failures: ({ context }) => context.failures + 1 }) },
}).createMachine({
  id: 'link',
  context: { failures: 0 },
  initial: 'connecting',
  states: {
    connecting: {
      invoke: {
        src: 'connect',
        onDone: { target: 'connected', actions: emit({ type: 'connected' }) },
        onError: {
          target: 'degraded',
          actions: emit(({ event }) => ({ type: 'degraded', cause: (event.error as Error).message })),
        },
      },
    },
    connected: {
      entry: assign({ failures: 0 }),
      invoke: { src: 'serve' },
      on: {
        'link.lost': {
          target: 'degraded',
          actions: emit(({ event }) => ({ type: 'degraded', cause: event.cause })),
        },
      },
    },
    degraded: {
      initial: 'backingOff',
      states: {
        backingOff: { entry: 'countFailure', after: { backoff: 'retrying' } },
        retrying: {
          invoke: {
            src: 'connect',
            onDone: { target: '#link.connected', actions: emit({ type: 'healed' }) },
            onError: 'backingOff',
          },
        },
      },
    },
  },
});
