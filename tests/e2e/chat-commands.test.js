import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startSignInService } from '../support/sign-in-service.js';
import { gate, until, World } from '../support/world.js';

// As long as a real one, so that it wraps on the screen.
const CODE = 'good'.repeat(12);
const STATE = `#${'state'.repeat(12)}`;
let world;
let service;

beforeAll(async () => {
  world = await World.create();
  service = await startSignInService(world.root, CODE);
  for (const variables of Object.values(world.sandbox.frameworkEnv)) Object.assign(variables, service.env);
  mkdirSync(join(world.root, 'site'));
  world.configure({ workspaces: { site: join(world.root, 'site') } });
  await world.start();
});
afterAll(async () => {
  await world.close();
  service.close();
});

const reply = async (topic, text) => (await world.say(topic, text)).reply;
const announced = (topic, words) =>
  until(async () =>
    (await world.messages(topic)).find((it) => it.origin === 'coppice' && it.reply.includes(words)),
  );
const loginPanes = async () => (await world.terminal.list()).filter(({ id }) => id.startsWith('login-'));

test('/workspace does not take along a task that was meant for the old one', async () => {
  const answer = gate();
  world.when('tidy up', () => answer);
  const id = await world.post('held', 'tidy up');
  expect((await world.say('held', '/workspace site')).error.code).toBe('topic_busy');
  answer.open({ text: 'Tidy.' });
  await world.ended('held', id);
  expect(await reply('held', '/workspace site')).toContain('now works in');
});

test('/model and /workspace decide where the next turn runs, and /screen shows it', async () => {
  expect(await reply('a', '/screen')).toBe('No session is running.');
  expect((await world.say('a', '/model gpt-5')).error.code).toBe('unknown_model');
  expect((await world.say('a', '/workspace /etc')).error.message).toContain('default, site');
  await world.say('a', '/model fast');
  await world.say('a', '/workspace site');
  expect(await reply('a', '/workspace')).toMatch(/^site: .*site \(in use\)$/m);

  await world.say('a', 'hello there');
  const request = await world.asked('hello there');
  expect(request.model).toContain('haiku');
  expect(request.body).toContain(join(world.root, 'site'));
  expect(await reply('a', '/model')).toMatch(/uses fast\. Its session runs .*haiku/);
  await expect.poll(() => reply('a', '/screen')).toMatch(/^```\n[\s\S]*hello there[\s\S]*\n```$/);
});

test('/login signs Claude Code in with a pasted code, and keeps no code anywhere', async () => {
  const events = await world.events('>');
  expect((await world.say('c', `/login early${STATE}`)).error.code).toBe('no_login');
  expect(await reply('c', '/login ada@example.com')).toMatch(/^https:\/\/claude\.\S+$/m);
  expect((await world.say('c', '/login half')).error.code).toBe('bad_code');
  await world.http('/bus/message.accept', { topic: 'c', text: `/login ${'oops'.repeat(12)}${STATE}` });
  await announced('c', 'Signing in to Claude Code failed');

  await world.say('c', '/login');
  expect(await reply('c', `In reply to:\n> Open this link\n\n${CODE}${STATE}`)).toBe('Checking the code.');
  await announced('c', 'Signed in to Claude Code.');
  expect(existsSync(join(world.user, 'claude/.credentials.json'))).toBe(true);

  const stored = readdirSync(world.home).filter((name) => name.startsWith('coppice.db'));
  expect(stored).toContain('coppice.db');
  await until(() => events.some(({ payload }) => payload.reply === 'Signed in to Claude Code.'));
  for (const kept of [
    world.log,
    JSON.stringify(events),
    ...stored.map((name) => readFileSync(join(world.home, name), 'latin1')),
  ])
    expect(/goodgood|oopsoops|statestate/.test(kept)).toBe(false);
  expect(await loginPanes()).toEqual([]);
});

test("/login relays Codex's device code, and can be cancelled", async () => {
  expect(await reply('x', '/login codex-cli')).toMatch(
    /https:\/\/auth\.openai\.com\/codex\/device\n.*ABCD-12345/,
  );
  expect(await loginPanes()).toHaveLength(1);
  expect(await reply('x', '/login cancel')).toBe('The sign-in is cancelled.');
  await expect.poll(loginPanes).toEqual([]);

  await world.say('x', '/login codex-cli');
  service.approved = true;
  await announced('x', 'Signed in to Codex.');
  expect(JSON.parse(readFileSync(join(world.user, 'codex/auth.json'))).auth_mode).toBe('chatgpt');
});
