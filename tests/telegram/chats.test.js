// Commands answer without an agent, so these tests use them to exercise the bridge alone.
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { apiError, OWNER } from '../support/bot-api.js';
import { until } from '../support/world.js';
import { sendsTo, sharedBot, topicOf } from './harness.js';

const bot = sharedBot({ progress: false }, ({ frameworkBinaryPaths }) => ({
  frameworkBinaryPaths: { ...frameworkBinaryPaths, 'codex-cli': '/nowhere/codex' },
}));
const { ask, heard, count, newGroup } = bot;
const owner = { chat: OWNER };
const USES = 'This topic uses';
const linked = async (topic) => (await bot.world.get('/telegram')).links.find((link) => link.topic === topic);
const drained = () =>
  until(async () => bot.api.pending.length === 0 && (await bot.world.get('/telegram')).waiting === 0);

describe('senders', () => {
  test('a stranger gets one hint in private and silence in a group, and starts nothing', async () => {
    const [stranger, group] = [
      { chat: 666, user: 666 },
      { ...newGroup(), user: 666 },
    ];
    bot.api.write(group, 'hello');
    bot.api.write(stranger, 'hello');
    bot.api.write(stranger, 'ABCDEFGHJK');
    await heard(stranger, 'not paired');
    await drained();
    expect([bot.api.in(stranger).length, bot.api.in(group).length]).toEqual([1, 0]);
    expect([await linked(topicOf(stranger)), await linked(topicOf(group))]).toEqual([undefined, undefined]);
  });

  test('an anonymous admin is told to post under their own name', async () => {
    const group = { ...newGroup(), user: 1087968824 };
    await ask(group, { text: 'hello', sender_chat: { id: group.chat } }, 'own name');
    expect(await linked(topicOf(group))).toBeUndefined();
  });
});

describe('commands', () => {
  test('the menu lists them, and the private ones in private only', async () => {
    const { default: all, all_group_chats: inGroups } = await until(
      () => bot.api.menus.default && bot.api.menus,
    );
    expect(inGroups).toEqual(expect.arrayContaining(['route', 'help', 'claim', 'unlink', 'lifeline']));
    expect(all.filter((name) => !inGroups.includes(name))).toEqual(
      expect.arrayContaining(['login', 'screen']),
    );
    const group = newGroup();
    await ask(group, '/screen', 'private chat only');
    expect(await linked(topicOf(group))).toBeUndefined();
  });

  test("a private command's reply stays out of a group, wherever it was asked for", async () => {
    const group = newGroup();
    await ask(group, '/route', USES);
    await bot.world.say(topicOf(group), '/screen');
    await heard(owner, 'No session is running');
    expect(bot.api.in(group)).toHaveLength(1);
  });

  test("they may name this bot, and another bot's are ignored", async () => {
    const group = newGroup();
    bot.api.write(group, '/status@OtherBot');
    await ask(group, '/route@coppicebot', USES);
    expect(await bot.world.messages(topicOf(group))).toMatchObject([{ text: '/route' }]);
  });

  test('General is one topic, with or without a reply thread', async () => {
    const forum = newGroup();
    await ask(forum, '/route', USES);
    await ask(forum, { text: '/status', message_thread_id: 77 }, 'Session');
    expect(await bot.world.messages(topicOf(forum))).toHaveLength(2);
  });

  test('a forwarded update is treated as a polled one', async () => {
    const group = newGroup();
    const forward = (update) => bot.world.http('/internal/telegram-forward', update);
    const update = bot.api.compose(group, '/route');
    const events = await bot.world.events('telegram.>');
    expect((await forward(update)).status).toBe(200);
    await forward(update);
    bot.api.deliver(update);
    await forward(bot.api.compose({ ...group, user: 666 }, '/route'));
    await ask(group, '/status', 'Session');
    expect(count(group, USES)).toBe(1);
    expect(JSON.stringify(events)).toContain('telegram.take-held');
    expect(JSON.stringify(events)).not.toContain('/route');
    expect((await forward({ message: 'hello' })).body.error.message).toContain('update_id');
  });

  test('/claim links a chat to an existing topic, until /unlink', async () => {
    const [group, rival] = [newGroup(), newGroup()];
    await bot.world.say('notes', '/status');
    await ask(group, '/claim nothing', 'Unclaimed: notes');
    await ask(group, '/link notes', 'now linked to notes');
    await ask(group, '/claim system', '/unlink first');
    await ask(rival, '/claim notes', 'linked to another chat');
    await ask(group, '/sessions', 'No session');
    await bot.world.say('notes', '/route');
    await heard(group, USES);
    await ask(group, '/unlink', 'Unlinked from notes');
    await bot.world.say('notes', '/route');
    await ask(group, '/status', 'Session');
    expect(count(group, USES)).toBe(1);
    expect((await bot.world.messages('notes')).map(({ text }) => text)).toEqual([
      '/status',
      '/sessions',
      '/route',
      '/route',
    ]);
  });

  test("the system topic goes to the owner's chat, unless it is claimed", async () => {
    const group = newGroup();
    await ask(group, '/claim system', 'now linked');
    await bot.world.say('system', '/route');
    await heard(group, USES);
    await ask(group, '/unlink', 'Unlinked');
    await bot.world.say('system', '/route');
    await heard(owner, USES);
    expect([count(group, USES), count(owner, USES)]).toEqual([1, 1]);
  });
});

describe('trouble', () => {
  test('a 429 holds up its own chat for the whole wait, and no other', async () => {
    const [flooded, other] = [newGroup(), newGroup()];
    const events = await bot.world.events('telegram-outbox.*');
    bot.api.intercept(sendsTo(flooded), apiError(429, 'Too Many Requests', { retry_after: 2 }));
    const answers = [2, 3, 4, 5, 6].map((thread) => ask({ ...flooded, thread }, '/route', USES));
    await until(() => events.length > 0);
    const elsewhere = await ask(other, '/route', USES);
    for (const { at, text } of await Promise.all(answers)) {
      expect(at).toBeGreaterThan(elsewhere.at);
      expect(text).not.toContain('Sent again');
    }
    await expect
      .poll(() => events.map(({ subject }) => subject))
      .toEqual(['telegram-outbox.degraded', 'telegram-outbox.healed']);
  });

  test("many topics share their group's allowance", async () => {
    const { chat } = newGroup();
    const answers = await Promise.all(
      Array.from({ length: 30 }, (_, index) => ask({ chat, thread: index + 2 }, '/route', USES)),
    );
    const times = answers.map(({ at }) => at).sort();
    expect(times[20] - times[0]).toBeGreaterThanOrEqual(bot.api.limits.group.perMs);
  });

  test('a send with an unknown outcome is repeated, marked, and given up after three', async () => {
    const [lucky, unlucky] = [newGroup(), newGroup()];
    bot.api.intercept(sendsTo(lucky), 'lose');
    bot.api.intercept(sendsTo(unlucky), 'drop', 3);
    bot.api.write(unlucky, '/route');
    await ask(lucky, '/route', 'Sent again');
    await heard(owner, `could not be delivered to chat ${unlucky.chat}`);
    await ask(unlucky, '/status', 'Session');
    expect([count(lucky, USES), count(unlucky, USES)]).toEqual([2, 0]);
  });

  test("a deleted topic's output goes nowhere else, and the owner is told", async () => {
    const thread = { ...newGroup(), thread: 9 };
    await ask(thread, '/route', USES);
    bot.api.deleteTopic(thread);
    await bot.world.say(topicOf(thread), '/route');
    await heard(owner, `/claim ${topicOf(thread)}`);
    expect((await linked(topicOf(thread))).gone).toContain('thread not found');
    expect(bot.api.in({ chat: thread.chat })).toEqual([]);
    await ask({ ...thread, thread: 10 }, `/claim ${topicOf(thread)}`, 'now linked');
  });

  test.each(['a service message', 'a refused send'])(
    'a changed chat id is learnt from %s',
    async (source) => {
      const [old, upgraded] = [newGroup(), newGroup()];
      await ask(old, '/route', USES);
      bot.api.migrate(old.chat, upgraded.chat);
      if (source === 'a service message')
        bot.api.write({ ...old, user: 666 }, { migrate_to_chat_id: upgraded.chat });
      else await bot.world.say(topicOf(old), '/route');
      await heard(owner, `is now ${upgraded.chat}`);
      await ask(upgraded, '/status', 'Session');
      expect((await bot.world.messages(topicOf(old))).at(-1).text).toBe('/status');
      expect(count(upgraded, USES)).toBe(source === 'a refused send' ? 1 : 0);
    },
  );

  test('a 409, a dropped call and a 401 are each reported, and polling recovers', async () => {
    const group = newGroup();
    const events = await bot.world.events('telegram.*');
    bot.api.intercept(
      (method) => method === 'getUpdates',
      apiError(409, 'Conflict: terminated by other getUpdates request'),
    );
    bot.api.intercept((method) => method === 'getMe', 'drop');
    bot.api.intercept((method) => method === 'getMe', apiError(401, 'Unauthorized'));
    bot.api.write(group, '/route');
    await until(() => events.length > 0);
    expect((await bot.world.get('/health')).status).toBe('degraded');
    await ask(group, '/status', 'Session');
    await expect
      .poll(() =>
        events.map(({ subject, payload }) => /409|ECONNRESET|401/.exec(payload.cause)?.[0] ?? subject),
      )
      .toEqual(['409', 'ECONNRESET', '401', 'telegram.healed']);
    expect(JSON.stringify(events)).not.toContain(bot.api.token);
    expect(count(group, USES)).toBe(1);
  });

  test('a message that ended with no bridge to hear of it is posted on the next start', async () => {
    const group = newGroup();
    await ask(group, '/route', USES);
    await drained();
    await bot.world.stop();
    const db = new Database(join(bot.world.home, 'coppice.db'));
    db.prepare(
      `INSERT INTO messages (id, topicId, kind, origin, status, createdAt, text)
       SELECT 'unheard', id, 'prompt', 'agent', 'running', 1, '' FROM topics WHERE name = ?`,
    ).run(topicOf(group));
    db.exec(
      "UPDATE messages SET status = 'answered', reply = 'By myself.', endedAt = 2 WHERE id = 'unheard'",
    );
    db.close();
    await bot.world.start();
    await ask(group, '/status', 'Session');
    expect([count(group, 'By myself.'), count(group, USES)]).toEqual([1, 1]);
  });

  test('a post waits out an outage of Telegram', async () => {
    const group = newGroup();
    await ask(group, '/route', USES);
    await drained();
    const { port } = bot.api.server.address();
    await bot.api.close();
    await bot.world.say(topicOf(group), '/status');
    await until(async () => (await bot.world.cli('status')).stdout.includes('telegram-outbox'));
    bot.api.server.listen(port, '127.0.0.1');
    await heard(group, 'Session');
    await until(async () => (await bot.world.get('/health')).status === 'ok');
    expect(count(group, 'Session')).toBe(1);
  });

  test('a degraded session tells its chat the cause once, and then that it has recovered', async () => {
    const group = newGroup();
    const { world } = bot;
    await ask(group, '/route codex-cli', 'now uses');
    const events = await world.events('session.*.degraded');
    await ask(group, 'are you there?', '/nowhere/codex');
    await ask(group, '/restart', 'Restarting');
    await until(() => events.length > 1);
    await ask(group, '/route claude-code', 'now uses');
    await heard(group, 'echo: are you there?');
    expect([count(group, '/nowhere/codex'), count(group, 'has recovered')]).toEqual([1, 1]);
    expect(bot.api.calls.filter(({ method }) => method === 'sendChatAction')).toEqual([]);
  });
});
