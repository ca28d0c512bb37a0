/**
 * A worker's lease on all its topics. It is given up well before NATS lets it expire, counting from before the
 * last renewal was sent, so the worker's agents have stopped by the time that the daemon can hand them on.
 */
import { assign, emit, setup } from 'xstate';
import { task } from './effects.js';

/** `lost`: NATS answered, and the lease is no longer ours. */
export type Renewal = 'renewed' | 'lost';

export const leaseMachine = setup({
  types: {
    input: {} as { leaseMs: () => number },
    context: {} as { leaseMs: () => number; sentAt: number; cause?: string },
    emitted: {} as { type: 'held' } | { type: 'healed' } | { type: 'degraded'; cause: string },
  },
  actors: { resume: task<Renewal>(), acquire: task(), renew: task<Renewal>(), stopAgents: task() },
  guards: { isRenewed: (_, renewal: Renewal) => renewal === 'renewed' },
  delays: {
    retry: 200,
    renewal: ({ context }) => context.leaseMs() / 5,
    safeLimit: ({ context }) => context.sentAt + context.leaseMs() * 0.7 - performance.now(),
  },
  actions: { markSending: assign({ sentAt: () => performance.now() }) },
}).createMachine({
  id: 'lease',
  context: ({ input }) => ({ ...input, sentAt: 0 }),
  initial: 'resuming',
  states: {
    // Sessions start after this, so no pane is adopted until it is known to be still ours.
    resuming: {
      tags: 'initializing',
      initial: 'asking',
      states: {
        asking: {
          entry: 'markSending',
          invoke: {
            src: 'resume',
            onDone: [
              { guard: { type: 'isRenewed', params: ({ event }) => event.output }, target: '#lease.held' },
              'stoppingAgents',
            ],
            onError: 'stoppingAgents',
          },
          after: { safeLimit: 'stoppingAgents' },
        },
        stoppingAgents: { invoke: { src: 'stopAgents', onDone: '#lease.acquiring' } },
      },
    },
    acquiring: {
      initial: 'asking',
      states: {
        asking: {
          entry: 'markSending',
          invoke: {
            src: 'acquire',
            onDone: {
              target: '#lease.held',
              actions: [assign({ cause: undefined }), emit({ type: 'healed' })],
            },
            onError: [
              {
                guard: ({ context, event }) => context.cause === (event.error as Error).message,
                target: 'waiting',
              },
              {
                target: 'waiting',
                actions: [
                  assign({ cause: ({ event }) => (event.error as Error).message }),
                  emit(({ context }) => ({
                    type: 'degraded',
                    cause: `This worker has no lease: ${context.cause}`,
                  })),
                ],
              },
            ],
          },
        },
        waiting: { after: { retry: 'asking' } },
      },
    },
    held: {
      entry: emit({ type: 'held' }),
      after: { safeLimit: 'fencing' },
      initial: 'fresh',
      states: {
        fresh: { after: { renewal: 'renewing' } },
        renewing: {
          entry: 'markSending',
          invoke: {
            src: 'renew',
            onDone: [
              {
                guard: { type: 'isRenewed', params: ({ event }) => event.output },
                target: '#lease.held',
                reenter: true,
              },
              '#lease.fencing',
            ],
            onError: 'waiting',
          },
        },
        waiting: { after: { retry: 'renewing' } },
      },
    },
    fencing: { invoke: { src: 'stopAgents', onDone: 'acquiring' } },
  },
});
