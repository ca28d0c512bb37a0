// Messages go in as Telegram updates and replies come out as the bot's posts, each topic in a thread of one group.
import { BotApi } from '../../tests/support/bot-api.js';
import { until } from '../../tests/support/world.js';

const REPEAT_NOTE = /\n\n\(Sent again.*$/;
const placeOf = (topic) => ({ chat: -1, thread: Number(topic) + 2 });

export default async function telegramChannel(world) {
  const api = await BotApi.start({ speed: 50 });
  world.configure({ ...world.config, telegram: api.settings });
  const claimed = new Set();

  return {
    async send(topic, text) {
      if (!claimed.has(topic)) {
        // The audit knows a topic by its own name, and only a topic that exists can be claimed.
        await until(() => world.post(topic, '/status').catch(() => undefined), 60_000);
        api.write(placeOf(topic), `/claim ${topic}`);
        claimed.add(topic);
      }
      api.write(placeOf(topic), text);
    },

    /** A send that a kill cut off may come again, marked as such. Any other repeat is left in, as a fault. */
    async replies(topic) {
      const replies = [];
      for (const { text } of api.in(placeOf(topic))) {
        const reply = text.replace(REPEAT_NOTE, '');
        if (reply === text || !replies.includes(reply)) replies.push(reply);
      }
      return replies;
    },

    close: () => api.close(),
  };
}
