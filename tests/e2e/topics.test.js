import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { worldForTest } from '../support/fixtures.js';
import { gate } from '../support/world.js';

const awake = async (world) => (await world.get('/sessions')).map(({ topic }) => topic).sort();

test('/route carries the conversation to the other framework and back, and outlasts a restart', async () => {
  const world = await (await worldForTest()).start();
  const config = readFileSync(join(world.home, 'config.json'), 'utf8');
  const events = await world.events('session.*.rerouting');
  await world.say('t', 'the word is larch');
  expect((await world.say('t', '/route')).reply).toContain('claude-code');
  expect((await world.say('t', '/route gemini')).error.message).toContain('claude-code or codex-cli');

  await world.say('t', '/route codex-cli');
  expect((await world.say('t', 'and then?')).reply).toBe('echo: and then?');
  expect(world.requests.at(-1)).toMatchObject({
    api: 'responses',
    prompt: expect.stringContaining('echo: the word is larch'),
  });
  expect(events).toHaveLength(1);
  await world.say('t', 'once is enough');
  expect(world.requests.at(-1).prompt).not.toContain('larch');

  await world.stop();
  await world.start();
  expect((await world.say('t', '/route status')).reply).toContain('codex-cli');
  expect(readFileSync(join(world.home, 'config.json'), 'utf8')).toBe(config);
  await world.say('t', '/route claude-code');
  await world.say('t', 'back');
  expect(world.requests.at(-1)).toMatchObject({
    api: 'messages',
    prompt: expect.stringMatching(/larch[\s\S]*once is enough/),
  });
});

test('/route lets a running turn finish first', async () => {
  const world = await (await worldForTest()).start();
  const held = gate();
  world.when('slow', () => held);
  const slow = await world.post('t', 'slow');
  await world.asked('slow');
  await world.say('t', '/route codex-cli');
  held.open({ text: 'finished' });
  expect((await world.ended('t', slow)).reply).toBe('finished');
  await expect.poll(() => world.get('/sessions')).toMatchObject([{ framework: 'codex-cli', state: 'idle' }]);
});

test("a message's framework beats the topic's, which beats the default", async () => {
  const world = await worldForTest(
    { topicFrameworks: { mine: 'claude-code' } },
    { COPPICE_FRAMEWORK: 'codex-cli' },
  );
  await world.start();
  await world.say('constructor', 'one');
  await world.say('mine', 'two');
  await world.say('mine', 'three', { framework: 'codex-cli', model: 'balanced' });
  await world.say('mine', 'four');
  expect(world.requests.map(({ api }) => api)).toEqual(['responses', 'messages', 'responses', 'messages']);
  expect(world.requests[2].model).toContain('sol');
});

test('commands answer without waking an agent', async () => {
  const world = await (await worldForTest()).start();
  expect((await world.say('t', '/help')).reply).toMatch(/\/route.*\/interrupt.*\/clear/s);
  expect((await world.say('t', ' /STATUS ')).reply).toContain('asleep on claude-code');
  expect((await world.say('t', '/restart')).reply).toContain('No session');
  expect(await awake(world)).toEqual([]);
  await world.say('other', 'hello');
  expect((await world.say('t', '/sessions')).reply).toMatch(/^other: idle on claude-code/);
});

test('past maxSessions the longest-idle session sleeps, at no cost, and resumes on its next message', async () => {
  const world = await (await worldForTest({ maxSessions: 2, topicFrameworks: { b: 'codex-cli' } })).start();
  for (const topic of ['a', 'b', 'a', 'c']) await world.say(topic, `first in ${topic}`);
  expect(await awake(world)).toEqual(['a', 'c']);
  expect(await world.terminal.list()).toHaveLength(2);
  expect(JSON.stringify(await world.get('/tree'))).not.toContain('topic:b');

  await world.say('b', 'back again');
  expect(world.requests.at(-1).replies).toEqual(['echo: first in b']);
  expect(await awake(world)).toEqual(['b', 'c']);
});

test('topics that find every seat busy wait their turn', async () => {
  const world = await (await worldForTest({ maxSessions: 1 })).start();
  const topics = ['a', 'b', 'c', 'd'];
  let most = 0;
  world.when('hello', async ({ said }) => {
    most = Math.max(most, (await world.terminal.list()).length);
    return { text: said };
  });
  const turns = await Promise.all(topics.map((topic) => world.say(topic, `hello ${topic}`)));
  expect(turns.map(({ reply }) => reply)).toEqual(topics.map((topic) => `hello ${topic}`));
  expect(most).toBe(1);

  const released = gate();
  world.when('hold', () => released.then(() => ({ text: 'done' })));
  await world.post('d', 'hold');
  await world.asked('hold');
  await world.post('a', 'next');
  await expect.poll(async () => (await world.cli('status')).stdout).toMatch(/^a waits .*maxSessions/m);
  released.open();
});
