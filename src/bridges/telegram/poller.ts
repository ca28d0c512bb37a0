/** Gives the poller machine its effects, for the daemon and for the rescue process. */
import { fromPromise } from 'xstate';
import { pollerMachine } from '../../machines/poller.js';
import type { Bot } from './bot.js';
import { type Update, updateShape } from './update.js';

export interface Listener {
  connected(botName: string): void;
  /** Returns once the batch is on disk. If it throws, the batch is fetched again. */
  commit(updates: Update[]): void;
}

export function poller({ api }: Bot, listener: Listener): typeof pollerMachine {
  return pollerMachine.provide({
    actors: {
      connect: fromPromise(async ({ signal }) =>
        listener.connected((await api.getMe(signal as never)).username),
      ),
      poll: fromPromise(async ({ input: { offset, waitSeconds }, signal }) => {
        const batch = await api.getUpdates(
          { offset, timeout: waitSeconds, allowed_updates: ['message', 'callback_query'] },
          signal as never,
        );
        const last = batch.at(-1);
        if (!last) return undefined;
        // One that we cannot read must not hold up those behind it.
        listener.commit(batch.flatMap((update) => updateShape.safeParse(update).data ?? []));
        return last.update_id + 1;
      }),
    },
  });
}
