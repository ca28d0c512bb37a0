/** The bridge's HTTP routes. They exist with or without a token, and load nothing of the bridge itself. */
import type { Call } from '../../bus/index.js';
import { Refusal } from '../../policies/refusal.js';
import { TelegramStore } from '../../store/telegram.js';
import { type Route, route } from '../http/route.js';
import { COMMIT } from '../public-commands.js';
import { type Update, updateShape } from './update.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'telegram.forward': Call<Update, void>;
    'telegram.degraded': { cause: string };
    'telegram.healed': object;
  }
}

export const telegramRoutes = (isConfigured: boolean): Route[] => [
  route({
    method: 'POST',
    url: '/internal/telegram-forward',
    summary: 'Take a Telegram update as if it had been polled',
    body: updateShape,
    async handle({ body, runtime }) {
      if (!isConfigured) throw new Refusal('telegram_off', 'Telegram has no token. Run `coppice init`.', 409);
      await runtime.bus.request('telegram.forward', body, COMMIT);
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
        configured: isConfigured,
        waiting: outbox.count(),
        links: links
          .all()
          .map(({ topicId, outage: _, ...link }) => ({ topic: store.topics.get(topicId).name, ...link })),
      };
    },
  }),
];
