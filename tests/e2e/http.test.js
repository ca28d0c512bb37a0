import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { World } from '../support/world.js';

let world;
beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world.close());

async function statusOf(path, headers) {
  const [response] = await once(request(world.address.url + path, { headers }).end(), 'response');
  response.destroy();
  return response.statusCode;
}

test("only /health and the inspector's empty page are open without the token", async () => {
  const { paths } = await world.get('/openapi.json');
  // The routes of peers check a token of their own, once they have a body.
  const message = { headers: { 'content-type': 'application/json' }, body: '{"text": "hello"}' };
  const open = [];
  for (const [path, operations] of Object.entries(paths)) {
    for (const method of Object.keys(operations)) {
      const { status } = await fetch(world.address.url + path.replace(/\{\w+\}/g, 'main.js'), {
        method,
        ...(method === 'post' && message),
      });
      if (status !== 401) open.push(`${method} ${path} ${status}`);
    }
  }
  expect(open.sort()).toEqual(['get / 200', 'get /assets/{file} 200', 'get /health 200']);
  for (const path of ['/sessions', '/tree', '/events', '/approvals', '/topics/t/messages', '/nowhere']) {
    expect(await statusOf(path)).toBe(401);
    expect(await statusOf(path, { authorization: 'Bearer wrong' })).toBe(401);
  }
});

test('a foreign Host or Origin is refused, even with the token', async () => {
  const authorization = `Bearer ${world.address.token}`;
  expect(await statusOf('/tree', { authorization, origin: world.address.url })).toBe(200);
  for (const foreign of [
    { host: 'example.com' },
    { host: 'localhost.example.com' },
    { origin: 'http://example.com' },
    { origin: 'null' },
  ]) {
    expect(await statusOf('/tree', { authorization, ...foreign })).toBe(403);
  }
});

test('the home and the token are private', () => {
  expect(statSync(world.home).mode & 0o777).toBe(0o700);
  expect(statSync(join(world.home, 'daemon.json')).mode & 0o777).toBe(0o600);
});

test.each([
  ['malformed JSON', '{"text":', 400, /JSON/],
  ['no text', {}, 400, /text/],
  ['empty text', { text: ' \n' }, 400, /text: is empty/],
  ['an unknown key', { text: 'x', txet: 'y' }, 400, /txet/],
  ['an unknown framework', { text: 'x', framework: 'gemini' }, 400, /gemini.*claude-code or codex-cli/],
  ['an unknown model', { text: 'x', model: 'gpt-6-sol' }, 400, /not a model of claude-code/],
  ['text over 1 MiB', { text: 'é'.repeat(524_289) }, 413, /1 MiB/],
])('%s is refused by its cause, and nothing is stored', async (_, body, status, cause) => {
  expect(await world.http('/topics/bad/messages', body)).toEqual({
    status,
    body: { error: { code: expect.any(String), message: expect.stringMatching(cause) } },
  });
  expect(await world.messages('bad')).toEqual([]);
});

test("a topic's name is any text of up to 200 characters", async () => {
  for (const topic of ['a/b.c *>?#%', '__proto__', '🙂'.repeat(200), "'; $(x)"]) {
    expect((await world.say(topic, '/status')).topic).toBe(topic);
    expect(await world.messages(topic)).toHaveLength(1);
  }
  expect((await world.say('x'.repeat(201), 'hello')).error.message).toContain('200');
  expect((await world.http('/topics/%E0/messages')).body.error.code).toBe('invalid_request');
  expect((await world.say('a/b.c *>?#%', 'hello')).reply).toBe('echo: hello');
});

test('an Idempotency-Key makes a repeat the same message', async () => {
  const send = (text) => world.http('/topics/key/messages', { text }, { 'idempotency-key': 'k1' });
  const [first, second] = await Promise.all([send('/help'), send('/help')]);
  expect(first.status).toBe(202);
  expect(second).toEqual(first);
  expect((await send('/status')).status).toBe(409);
  expect(await world.messages('key')).toHaveLength(1);
});

test('a long topic is listed whole, or from after a message', async () => {
  await Promise.all(Array.from({ length: 120 }, () => world.post('long', '/help')));
  const all = await world.messages('long');
  expect(new Set(all.map(({ id }) => id)).size).toBe(120);
  expect(await world.get(`/topics/long/messages?after=${all[117].id}`)).toHaveLength(2);
  const newest = await world.get('/topics/long/messages?last=3');
  expect(newest.map(({ id }) => id)).toEqual(all.slice(-3).map(({ id }) => id));
  expect(await world.get('/topics/long/messages?last=500')).toHaveLength(120);
});

test('topics are listed newest first, a page at a time', async () => {
  for (const topic of ['one', 'two', 'three']) await world.say(topic, '/route codex-cli');
  const page = await world.get('/topics?limit=2');
  expect(page).toMatchObject([{ name: 'three', framework: 'codex-cli', open: 0 }, { name: 'two' }]);
  expect(await world.get(`/topics?limit=1&before=${page[1].id}`)).toEqual([await world.get('/topics/one')]);
  expect((await world.http('/topics?limit=501')).body.error.message).toMatch(/limit/);
  expect((await world.http('/topics/never')).status).toBe(404);
});

test('the bus takes requests on listed subjects only, parsed as any input is', async () => {
  const { body } = await world.http('/bus/message.accept', { topic: 'bus', text: '/help' });
  expect((await world.ended('bus', body.id)).status).toBe('answered');
  expect((await world.http('/bus/message.accept', { topic: 'bus' })).status).toBe(400);
  expect((await world.http('/bus/daemon.stop', {})).status).toBe(403);
  expect((await world.http('/events?subject=a..b')).status).toBe(400);
});

test('a stream whose reader has stopped is dropped, not buffered', async () => {
  const { url, token } = world.address;
  const headers = { authorization: `Bearer ${token}` };
  const [stream] = await once(request(`${url}/events?subject=message.accept`, { headers }).end(), 'response');
  const dropped = once(stream, 'error');
  // Each is refused for its model once it has been on the bus, so nothing is stored.
  for (let sent = 0; sent < 32; sent++)
    await world.post('flood', 'x'.repeat(1_000_000), { model: 'gpt-6-sol' });
  stream.resume();
  expect((await dropped)[0].code).toBe('ECONNRESET');
});
