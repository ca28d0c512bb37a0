import { on } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { BotApi } from '../tests/support/bot-api.js';
import { World } from '../tests/support/world.js';
import { sideBySide, timed } from './measure.js';

// The double and the bot both shorten Telegram's windows by this much: 50 posts take a group over two minutes.
const SPEED = 20;
const TOPICS = 50;

export default async function* () {
  const api = await BotApi.start({ speed: SPEED });
  const world = await World.start({ telegram: api.settings });
  const ask = async (place, text) => {
    const posts = on(api, 'message', { signal: AbortSignal.timeout(180_000) });
    api.write(place, text);
    for await (const [post] of posts)
      if (post.text === `echo: ${text}` && post.message_thread_id === place.thread) return;
  };
  try {
    const chat = { chat: 1 };
    await ask(chat, 'hello');
    await world.say('t', 'hello');
    const rested = (turn) => () => pause(120).then(() => timed(turn));
    const contenders = [
      rested(() => ask(chat, 'How is it going?')),
      rested(() => world.say('t', 'How is it going?')),
    ];
    const [ours, theirs] = await sideBySide(contenders, { rounds: 30, warmUp: 5 });
    yield {
      work: 'Telegram update to `sendMessage`',
      ours,
      yardstick: 'the same turn over HTTP',
      theirs,
      goal: '≤ 15 ms more',
    };

    const places = Array.from({ length: TOPICS }, (_, index) => ({ chat: -1, thread: index + 2 }));
    const overTelegram = await timed(() =>
      Promise.all(places.map((place) => ask(place, `topic ${place.thread}`))),
    );
    if (api.violations.length > 0) throw new Error(`A limit was broken: ${api.violations[0]}`);
    const { chat: single, group } = api.limits;
    const last = TOPICS - 1;
    yield {
      work: `${TOPICS} new topics at once in one group, agents' starts included (limits at ${SPEED}× speed)`,
      ours: overTelegram / 1000,
      yardstick: 'the least that the limits allow',
      theirs:
        (Math.floor(last / group.messages) * group.perMs + (last % group.messages) * single.perMs) / 1000,
      unit: 's',
      goal: 'all answered, no limit broken',
    };
  } finally {
    await world.close();
    await api.close();
  }
}
