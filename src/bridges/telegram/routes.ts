/** The bridge's HTTP routes. They exist with or without a token, and load nothing of the bridge itself. */
import type { Call } from '../../bus/index.js';
import { Refusal } from '../../policies/refusal.js';
import { TelegramStore } from '../../store/telegram.js';
import { type Route, route } from '../http/route.js';
import { COMMIT } from '../public-commands.js';
import type { HomeFiles } from './home-files.js';
import { updateShape } from './update.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** Has the bridge take up the updates that are held on disk. */
    'telegram.take-held': Call<object, void>;
    'telegram.degraded': { cause: string };
    'telegram.healed': object;
  }
}

export const telegramRoutes = (files: HomeFiles | undefined): Route[] => [
  route({
    method: 'POST',
    url: '/internal/telegram-forward',
    summary: 'Take a Telegram update as if it had been polled',
    body: updateShape,
    async handle({ body, runtime }) {
      if (!files) throw new Refusal('telegram_off', 'Telegram has no token. Run `coppice init`.', 409);
      // It may hold a pairing or sign-in code, so it stays off the bus.
      files.hold(body);
      await runtime.bus.request('telegram.take-held', {}, COMMIT);
      return { ok: true };
    },
  }),
  route({
    method: 'GET',
    url: '/telegram',
    summary: 'The linked Telegram chats, and how many posts wait to be sent',
    handle({ runtime: { store } }) {
      const { links, outbox } = new TelegramStore(store.db);
      return {
        configured: files !== undefined,
        waiting: outbox.count(),
        links: links
          .all()
          .map(({ topicId, outage: _, ...link }) => ({ topic: store.topics.get(topicId).name, ...link })),
      };
    },
  }),
];
