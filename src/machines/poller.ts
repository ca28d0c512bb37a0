/**
 * Keeps a long poll open. A batch is confirmed only by the poll after it, and so only once it is on disk. Any
 * failure is a visible state with backoff, and nothing is ever done to a rival poller. See specs/telegram.md.
 */
import { enqueueActions, setup } from 'xstate';
import { task } from './effects.js';

export interface PollFailure {
  message: string;
  retryAfterMs?: number;
}

export interface Poll {
  offset: number | undefined;
  waitSeconds: number;
}

interface PollerContext {
  offset: number | undefined;
  failures: number;
  failure: PollFailure | undefined;
}

const LONG_POLL_SECONDS = 30;

const poller = setup({
  types: {
    context: {} as PollerContext,
    emitted: {} as { type: 'degraded'; cause: string } | { type: 'healed' },
  },
  actors: {
    connect: task(),
    /** Fetches a batch and commits it. Gives the offset that confirms it, or none if it was empty. */
    poll: task<number | undefined, Poll>(),
  },
  delays: {
    backoff: ({ context: { failures, failure } }) =>
      Math.max(Math.min(250 * 2 ** failures, 60_000), failure?.retryAfterMs ?? 0),
  },
});

const failed = {
  target: 'degraded',
  actions: poller.enqueueActions(({ context, event, enqueue }) => {
    const failure = event.error as PollFailure;
    if (failure.message !== context.failure?.message)
      enqueue.emit({ type: 'degraded', cause: failure.message });
    enqueue.assign({ failure, failures: context.failures + 1 });
  }),
} as const;

export const pollerMachine = poller.createMachine({
  id: 'poller',
  context: { offset: undefined, failures: 0, failure: undefined },
  initial: 'connecting',
  states: {
    connecting: { invoke: { src: 'connect', onDone: 'polling', onError: failed } },
    polling: {
      invoke: {
        src: 'poll',
        // The first poll after a failure is short, so that healing shows at once.
        input: ({ context: { offset, failure } }) => ({
          offset,
          waitSeconds: failure ? 1 : LONG_POLL_SECONDS,
        }),
        onDone: {
          target: 'polling',
          reenter: true,
          actions: enqueueActions(({ context: { failure, failures }, event, enqueue }) => {
            if (failure) enqueue.emit({ type: 'healed' });
            // A short poll can slip between a rival's, so only a long one resets the backoff.
            enqueue.assign({ offset: event.output, failure: undefined, failures: failure ? failures : 0 });
          }),
        },
        onError: failed,
      },
    },
    degraded: { after: { backoff: 'connecting' } },
  },
});
