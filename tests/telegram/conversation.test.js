import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apiError, OWNER } from '../support/bot-api.js';
import { gate, until } from '../support/world.js';
import { sendsTo, sharedBot, topicOf } from './harness.js';

const bot = sharedBot({ transcribe: ['sed', 's/^/heard: /', '{file}'] });
const { ask, heard, count } = bot;
const here = { chat: -1001234567890, thread: 7 };
const lastText = async () => (await bot.world.messages(topicOf(here))).at(-1).text;
const filesIn = (text) => [...text.matchAll(/`(.+?)`/g)].map(([, path]) => path);

describe('in', () => {
  test('a forum topic is a topic, and what was said is not echoed back', async () => {
    await ask(here, 'hi', 'echo: hi');
    expect(await bot.world.messages(topicOf(here))).toMatchObject([{ text: 'hi', reply: 'echo: hi' }]);
    expect(
      bot.api
        .in(here)
        .filter(({ text }) => /\bhi\b/.test(text))
        .map(({ text }) => text),
    ).toEqual(['echo: hi']);
  });

  test('the agent is told how to attach a file, once', async () => {
    await ask(here, 'again', 'echo: again');
    const prompts = [await bot.world.asked('hi'), await bot.world.asked('again')];
    expect(prompts.map(({ prompt }) => prompt.includes('[[attach:'))).toEqual([true, false]);
  });

  test('a reply carries its quote', async () => {
    await ask(here, { text: 'why?', reply_to_message: { message_id: 3, text: 'one\ntwo' } }, 'why?');
    expect(await lastText()).toBe('In reply to:\n> one\n> two\n\nwhy?');
  });

  test('a paste that was cut in two, in separate polls, is one turn', async () => {
    const parts = ['a'.repeat(4096), `${'b'.repeat(897)}END`];
    bot.api.write(here, parts[0]);
    await until(() => bot.api.pending.length === 0);
    await ask(here, parts[1], 'END');
    expect(await lastText()).toBe(parts.join(''));
  });

  test('an album is one turn, though a download outlasts its window and another breaks off', async () => {
    const photos = ['one', 'two', 'three'].map((content) => bot.api.file(content));
    const slow = gate();
    const isDownloadOf =
      (photo) =>
      (method, { file_id }) =>
        method === 'file' && file_id === photo.file_id;
    bot.api.intercept(isDownloadOf(photos[2]), () => slow);
    bot.api.intercept(isDownloadOf(photos[1]), 'drop');
    for (const [index, photo] of photos.entries())
      bot.api.write(here, {
        media_group_id: 'g',
        photo: [{ file_id: 'thumb' }, photo],
        caption: index ? undefined : 'album',
      });
    await until(
      () =>
        bot.api.calls.filter(({ method, params }) => isDownloadOf(photos[1])(method, params)).length === 2,
    );
    slow.open();
    await heard(here, 'echo: album');
    const files = filesIn(await lastText());
    expect(files.map((path) => readFileSync(path, 'utf8'))).toEqual(['one', 'two', 'three']);
    expect(statSync(files[0]).mode & 0o777).toBe(0o600);
  });

  test("a file's name cannot leave its folder, its caption is no command, and one too big is refused", async () => {
    await ask(
      here,
      { document: bot.api.file('x', { file_name: '../../a`b\n.txt' }), caption: '/restart' },
      'Attached file',
    );
    expect(filesIn(await lastText())[0]).toMatch(/home-files\/\d+\/[\d-]+\.\._\.\._a_b_\.txt$/);
    await ask(here, { document: { file_id: 'big', file_size: 21e6 } }, '20 MB at most');
    await ask(here, { sticker: {} }, 'but not that');
  });

  test('a voice note is transcribed', async () => {
    await ask(here, { voice: bot.api.file('good morning') }, 'echo: heard: good morning');
  });
});

describe('out', () => {
  test('Markdown becomes entities, and a refusal of them falls back to plain text', async () => {
    bot.world.when('generics', { text: '**Use** Map<string, T> && <dev@example.com>' });
    const text = 'Use Map<string, T> && <dev@example.com>';
    expect(await ask(here, 'generics', 'Use')).toMatchObject({
      text,
      entities: [{ type: 'bold', offset: 0, length: 3 }],
    });
    bot.api.intercept(
      (_, { entities }) => entities?.length,
      apiError(400, "Bad Request: can't parse entities"),
    );
    expect(await ask(here, 'generics', 'Use')).toMatchObject({ text, entities: [] });
  });

  test('a very long reply comes whole, and as a file too', async () => {
    const text = `${'A line 😀 of the report.\n'.repeat(700)}The end.`;
    bot.world.when('report', { text });
    await ask(here, 'report', 'The end.');
    const parts = bot.api.in(here).filter((message) => message.text?.match(/^A line|^The end/));
    expect(parts.map((part) => part.text).join('')).toBe(text);
    expect(bot.api.in(here).find(({ document }) => document).document).toEqual({
      name: 'reply.md',
      content: text,
    });
  });

  test('a marker attaches a file only if its real path is in the workspace', async () => {
    const { workspace, user } = bot.world;
    writeFileSync(join(workspace, 'out.csv'), 'a,b');
    writeFileSync(join(user, 'private.txt'), 'private');
    symlinkSync(join(user, 'private.txt'), join(workspace, 'link.txt'));
    bot.world.when('files please', {
      text: 'Here.\n[[attach: out.csv]]\n[[attach: link.txt]]\n[[attach: none]]',
    });
    await ask(here, 'files please', 'none was not attached');
    expect(
      bot.api
        .in(here)
        .filter(({ isDeleted, buttons }) => !isDeleted && buttons.length === 0)
        .slice(-4, -1),
    ).toMatchObject([
      { text: 'Here.' },
      { document: { name: 'out.csv', content: 'a,b' } },
      { text: 'link.txt was not attached. It lies outside the workspace.' },
    ]);
  });

  test('a turn that began in the terminal is posted', async () => {
    await bot.world.session(topicOf(here), 'idle');
    const pane = await bot.world.pane(topicOf(here));
    await bot.world.tmux('send-keys', '-t', `=${pane}:`, '-l', 'at the desk');
    await until(async () =>
      (await bot.world.tmux('capture-pane', '-p', '-t', `=${pane}:`)).includes('at the desk'),
    );
    await bot.world.tmux('send-keys', '-t', `=${pane}:`, 'Enter');
    expect((await heard(here, 'echo: at the desk')).text).toContain('In the terminal: at the desk');
  });

  test('a long turn shows typing and a line whose Stop ends that turn alone, while the next is told it waits', async () => {
    bot.world.when('slow work', { shell: 'until [ -e never ]; do sleep 0.2; done' });
    const card = await ask(here, 'slow work', 'until [');
    if (card.buttons.length > 1) await bot.api.press(card, 'Allow');
    const line = await until(() =>
      bot.api.in(here).find(({ text }) => /^Working for \d+ s\nBash: until/.test(text)),
    );
    expect(bot.api.calls).toContainEqual(
      expect.objectContaining({ params: { chat_id: here.chat, message_thread_id: 7, action: 'typing' } }),
    );
    await ask(here, 'next one', 'Queued, with 1 ahead');
    expect(await bot.api.press(line, 'Stop')).toBe('Stopping.');
    await heard(here, 'Interrupted.');
    await heard(here, 'next one');
    await until(() => line.isDeleted);
    expect(await bot.api.press(line, 'Stop')).toContain('no longer running');
  });
});

test('a progress line that is told to wait makes its whole chat wait, and the answer still comes', async () => {
  const answer = gate();
  const isLine = (method, { text }) => method === 'sendMessage' && text.startsWith('Working');
  const linesTried = () => bot.api.calls.filter(({ method, params }) => isLine(method, params)).length;
  const before = linesTried();
  bot.world.when('ponder', () => answer.then(() => ({ text: 'Pondered.' })));
  bot.api.intercept(isLine, apiError(429, 'Too Many Requests', { retry_after: 1 }));
  bot.api.write(here, 'ponder');
  await until(() => linesTried() > before);
  const refusedAt = bot.api.calls.findLast(({ method, params }) => isLine(method, params)).at;
  answer.open();
  expect((await heard(here, 'Pondered.')).at - refusedAt).toBeGreaterThanOrEqual(1000);
});

describe('requests', () => {
  const attempt = (name) => {
    bot.world.when(`make ${name}`, { shell: `touch ${name}`, escalate: true });
    return ask(here, `make ${name}`, `needs permission.\ntouch ${name}`);
  };
  const wasMade = (name) => existsSync(join(bot.world.workspace, name));
  const idle = () =>
    until(async () => (await bot.world.messages(topicOf(here))).at(-1).status === 'answered');

  test("a button answers its own request, once, and not under a stranger's finger", async () => {
    const card = { ...(await attempt('a')) };
    expect(await bot.api.press(card, 'Allow', 666)).toContain('not paired');
    expect(await bot.api.press(card, 'Deny')).toBe('Denied.');
    expect((await heard(here, '✗ Denied')).buttons).toEqual([]);
    await attempt('b');
    expect(await bot.api.press(card, 'Allow')).toContain('no longer open');

    await bot.world.http(`/approvals/${(await bot.world.approval(topicOf(here))).id}`, { decision: 'allow' });
    await heard(here, 'touch b\n\n✓ Allowed');
    await idle();
    expect([wasMade('a'), wasMade('b')]).toEqual([false, true]);
  });

  test('what is allowed for the session is not asked again', async () => {
    await bot.api.press(await attempt('c'), 'Allow for this session');
    await heard(here, '✓ Allowed for this session');
    await idle();
    await ask(here, 'make c', 'tool:');
    expect(count(here, 'permission.\ntouch c')).toBe(1);
  });

  test('a long command is shown whole, with its buttons last', async () => {
    const command = `touch d # ${'word '.repeat(1000)}\u{E0041}\u202Etail`;
    bot.world.when('long command', { shell: command, escalate: true });
    const card = await ask(here, 'long command', '\\u{202e}tail');
    const before = bot.api.in(here).findLast(({ text }) => text?.includes('permission.\ntouch d'));
    expect(before.text + card.text).toContain(command.replace('\u{E0041}\u202E', '\\u{e0041}\\u{202e}'));
    expect(before.buttons).toEqual([]);
    await bot.api.press(card, 'Deny');
    await idle();
  });

  test('a plan is shown formatted, and waits for consent', async () => {
    bot.world.when('plan it', ({ toolResults, body }) => {
      const path = new RegExp(`${bot.world.user}/claude/plans/[\\w-]+\\.md`).exec(body)?.[0];
      const steps = [
        { tool: 'EnterPlanMode', input: {} },
        { write: { path, content: '1. Do **it**' } },
        { tool: 'ExitPlanMode', input: {} },
      ];
      return steps[toolResults.length] ?? { text: 'Planned.' };
    });
    const card = await ask(here, 'plan it', 'has a plan.\n1. Do it');
    expect(card.buttons.map(({ text }) => text)).toEqual(['Allow', 'Deny']);
    await bot.api.press(card, 'Allow');
    await heard(here, 'Planned.');
  });

  test('questions take a button or a typed reply', async () => {
    const question = (text, ...labels) => ({
      question: text,
      header: 'Pick',
      multiSelect: false,
      options: labels.map((label) => ({ label, description: label })),
    });
    const questions = [question('Which colour?', 'Red', 'Blue'), question('Which size?', 'Big', 'Small')];
    bot.world.when('ask me', { tool: 'AskUserQuestion', input: { questions } });
    const size = await ask(here, 'ask me', 'Which size?\n\nChoose');
    expect(await bot.api.press(await heard(here, 'Which colour?\n\nChoose'), 'Blue')).toContain(
      'Another question',
    );
    const reply = await ask(
      here,
      { text: 'Tiny', reply_to_message: { message_id: size.message_id } },
      'tool:',
    );
    expect(reply.text).toMatch(/Blue.*Tiny/s);
    await heard(here, '✓ Answered: Tiny');
  });
});

test('a routing question is confirmed by a reply to it', async () => {
  const chat = bot.newGroup();
  bot.world.when(({ prompt }) => prompt.includes('kebab-case pattern'), { text: 'summarize-text' });
  await ask(chat, '/route auto', '');
  const { message_id, text } = await ask(chat, 'shorten this', 'Run this on');
  await ask(chat, { text: 'ok', reply_to_message: { message_id, text } }, 'remembered for summarize-text');
  await heard(chat, 'echo: shorten this');
});

describe('across a kill of the daemon', () => {
  test('an update makes one turn, and every answer arrives', async () => {
    const { api, world } = bot;
    const update = api.write(here, 'only once');
    await heard(here, 'echo: only once');
    const answer = gate();
    world.when('in flight', () => answer.then(() => ({ text: 'finished meanwhile' })));
    api.write(here, 'in flight');
    await world.asked('in flight');
    const other = bot.newGroup();
    api.intercept(sendsTo(other), apiError(429, 'Too Many Requests', { retry_after: 2 }));
    api.write(other, '/route');
    await until(async () => (await world.get('/health')).status === 'degraded');

    await world.kill();
    answer.open();
    api.deliver(update);
    api.write(here, 'only once');
    await world.start();
    await until(() => count(here, 'echo: only once') === 2);
    await heard(other, 'This topic uses');
    expect((await world.messages(topicOf(here))).filter(({ text }) => text === 'only once')).toHaveLength(2);
    expect([count(here, 'finished meanwhile'), count(other, 'This topic uses')]).toEqual([1, 1]);
    expect(api.in({ chat: OWNER }).filter(({ text }) => text.includes('could not be delivered'))).toEqual([]);
  });
});
