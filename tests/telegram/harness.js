import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { BotApi } from '../support/bot-api.js';
import { until, World } from '../support/world.js';

/** A daemon and the double for one test file. No test may make the bot break a rule, or leak its token. */
export function sharedBot(telegram = {}, configure = () => ({})) {
  const shared = {};
  let lastChat = -1_000_000_000_000;
  beforeAll(async () => {
    shared.api = await BotApi.start({ speed: 50 });
    shared.world = await World.start(({ sandbox }) => ({
      ...configure(sandbox),
      telegram: { ...shared.api.settings, ...telegram },
    }));
  });
  afterEach(({ task }) => {
    if (task.result?.state === 'fail')
      console.error(shared.world.log.slice(-4000), shared.api.messages.slice(-6));
    expect(shared.api.violations.splice(0)).toEqual([]);
    expect(shared.world.log + JSON.stringify(shared.api.messages)).not.toContain(
      shared.api.token.split(':')[1],
    );
    expect(shared.world.log).not.toContain('child.exited');
  });
  afterAll(async () => {
    await shared.world.close();
    await shared.api.close();
  });

  return Object.assign(shared, {
    newGroup: () => ({ chat: --lastChat }),
    /** Resolves with the bot's first message in the place that holds `text`. */
    heard: (place, text) => until(() => shared.api.in(place).find((message) => message.text?.includes(text))),
    /** Writes a message, and resolves with the first later message there that holds `text`. */
    ask(place, contents, text) {
      const { message_id } = shared.api.write(place, contents).message;
      return until(() =>
        shared.api.in(place).find((it) => it.message_id > message_id && it.text?.includes(text)),
      );
    },
    count: (place, text) => shared.api.in(place).filter((message) => message.text?.includes(text)).length,
  });
}

export const topicOf = ({ chat, thread }) => `telegram:${chat}${thread ? `:${thread}` : ''}`;
export const sendsTo =
  (place) =>
  (method, { chat_id }) =>
    method === 'sendMessage' && chat_id === place.chat;
