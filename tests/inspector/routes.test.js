import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { nodesOf } from '../../dist/actors/supervision.js';
import { Access } from '../../dist/bridges/http/access.js';
import { worldForTest } from '../support/fixtures.js';
import { COPPICE, until, World } from '../support/world.js';

const SECRET = 'a-gateway-key-of-ours';

let world;
beforeAll(async () => {
  world = await World.start({}, { GATEWAY_API_KEY: SECRET });
  await world.say('notes', 'hello');
});
afterAll(() => world.close());

const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
const nodeAt = async (path) => nodesOf(await world.get('/tree')).find((node) => node.path === path);

/** Opens a stream that ends with the test. */
async function open(path, { address } = world) {
  const [response] = await once(get(address.url + path, { headers: bearer(address.token) }), 'response');
  onTestFinished(() => response.destroy());
  return response.on('error', () => {});
}

async function follow(path, from) {
  const response = await open(path, from);
  const updates = Object.assign([], { close: () => response.destroy() });
  createInterface({ input: response })
    .on('line', (line) => line.startsWith('data: ') && updates.push(JSON.parse(line.slice(6))))
    .on('error', () => {});
  await until(() => updates.length > 0);
  return updates;
}

test('a link buys one pass and nothing else, and a pass buys no link', async () => {
  const link = bearer((await world.cli('inspect')).stdout.trim().split('#link=')[1]);
  expect((await world.http('/tree', undefined, link)).status).toBe(401);
  const { secret } = (await world.http('/inspector/passes', {}, link)).body;
  expect((await world.http('/inspector/passes', {}, link)).status).toBe(401);
  expect((await world.http('/tree', undefined, bearer(secret))).status).toBe(200);
  expect((await world.http('/inspector/links', {}, bearer(secret))).status).toBe(401);
  expect((await world.http('/inspector/passes', {}, bearer(secret))).status).toBe(401);
});

test('a stream ends when its pass expires', async () => {
  const { url, token } = world.address;
  const stream = await until(async () => {
    const { secret } = new Access(token).newPass(Date.now() + 500);
    const response = await open('/inspector/system', { address: { url, token: secret } });
    return response.statusCode === 200 && response;
  });
  stream.resume();
  await expect.poll(() => stream.destroyed).toBe(true);
});

test('`coppice inspect` gives the browser its link in a private file, not in its arguments', async () => {
  const bin = join(world.root, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'opened'), '');
  for (const name of ['open', 'xdg-open'])
    writeFileSync(join(bin, name), `#!/bin/sh\nprintf %s "$*" > '${bin}/opened'`, { mode: 0o755 });
  spawnSync(process.execPath, [COPPICE, 'inspect'], { env: { ...world.env, PATH: bin, DISPLAY: ':none' } });
  const file = await until(() => readFileSync(join(bin, 'opened'), 'utf8'));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const [, link] = /#link=([\w-]+)/.exec(readFileSync(file, 'utf8'));
  expect((await world.http('/inspector/passes', {}, bearer(link))).status).toBe(200);
});

test('the page comes under a strict policy, with only its own files', async () => {
  const policy = (await fetch(world.address.url)).headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toMatch(/unsafe|\*|http/);
  expect((await world.http('/assets/..%2Fcli%2Fmain.js')).status).toBe(400);
  expect((await world.http('/assets/missing.js')).status).toBe(404);
});

test('events reach a viewer redacted, both live and from before they came', async () => {
  const text = `/route ${SECRET} ${world.address.token}`;
  await world.say('secrets', text);
  const updates = await follow('/inspector/system');
  await world.say('secrets', text);
  const texts = () =>
    updates
      .flatMap(({ events }) => events)
      .filter(({ subject, payload }) => subject === 'message.accept' && payload.topic === 'secrets');
  await expect
    .poll(() => texts().map(({ payload }) => payload.text))
    .toEqual(Array(2).fill('/route [redacted] [redacted]'));
  expect(JSON.stringify(updates)).not.toContain(SECRET);
});

test('keys are refused until a viewer takes over, which one can do at a time', async () => {
  const viewers = [
    await follow('/inspector/terminal?topic=notes'),
    await follow('/inspector/terminal?topic=notes'),
  ];
  const post = (index, verb, body) =>
    world.http(`/inspector/terminal/${viewers[index][0].opened.viewer}/${verb}`, body);
  expect((await post(0, 'keys', { keys: 'x' })).body.error.code).toBe('read_only');
  expect((await post(0, 'takeover', { held: true })).status).toBe(200);
  expect((await post(1, 'takeover', { held: true })).body.error.code).toBe('keyboard_taken');
  expect((await post(1, 'keys', { keys: 'x' })).status).toBe(409);
  viewers[0].close();
  await expect.poll(async () => (await post(1, 'takeover', { held: true })).status).toBe(200);
  expect((await post(0, 'keys', { keys: 'x' })).status).toBe(404);
  expect((await world.http('/inspector/terminal?topic=secrets')).body.error.code).toBe('no_terminal');
});

test('without tmux, a viewer gets a copy of the screen and no keyboard', async () => {
  const bare = await (await worldForTest({ terminal: 'pty' })).start();
  await bare.say('notes', 'on a pty');
  const updates = await follow('/inspector/terminal?topic=notes', bare);
  expect(updates[0].opened.viewer).toBeUndefined();
  await expect.poll(() => updates.at(-1).output).toContain('echo: on a pty');
});

test('streams are limited in number, and a closed one makes room', async () => {
  const streams = await Promise.all(Array.from({ length: 33 }, () => open('/inspector/actors?path=none')));
  expect(streams.map(({ statusCode }) => statusCode)).toContain(429);
  streams.find(({ statusCode }) => statusCode === 200).destroy();
  await expect.poll(async () => (await open('/inspector/actors?path=none')).statusCode).toBe(200);
});

test('/metrics counts messages, exits and sessions', async () => {
  const scrape = async () => {
    const text = await (
      await fetch(`${world.address.url}/metrics`, { headers: bearer(world.address.token) })
    ).text();
    const samples = text
      .trim()
      .split('\n')
      .filter((line) => !line.startsWith('#'));
    for (const sample of samples) expect(sample).toMatch(/^[a-z_]+(\{[a-z]+="[^"]+"\})? [\d.]+$/);
    return Object.fromEntries(
      samples.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]),
    );
  };
  const before = await scrape();
  await world.http('/tree/kill', { path: 'root/core/recorder' });
  await world.say('notes', 'counted');
  await world.session('notes', 'idle');
  const after = await scrape();
  for (const name of [
    'coppice_messages_total{status="answered"}',
    'coppice_message_duration_seconds_bucket{le="+Inf"}',
    'coppice_child_exits_total{reason="killed"}',
  ])
    expect(after[name] - before[name], name).toBe(1);
  expect(after['coppice_sessions{state="idle"}']).toBe(1);
});

test('/openapi.json describes a body as the route parses it', async () => {
  const { post } = (await world.get('/openapi.json')).paths['/topics/{topic}/messages'];
  expect(post.parameters).toMatchObject([
    { name: 'topic', in: 'path', required: true },
    { name: 'wait', in: 'query', required: false },
  ]);
  const isValid = new Ajv2020().compile(post.requestBody.content['application/json'].schema);
  for (const body of [
    { text: '/help' },
    {},
    { text: '/help', txet: 1 },
    { text: '/help', framework: 'gemini' },
  ])
    expect(isValid(body)).toBe((await world.http('/topics/api/messages', body)).status === 202);
});

test('`coppice tree --watch` shows each change', async () => {
  const watcher = spawn(process.execPath, [COPPICE, 'tree', '--watch'], { env: world.env });
  onTestFinished(() => watcher.kill());
  let shown = '';
  watcher.stdout.on('data', (data) => {
    shown += data;
  });
  await expect.poll(() => shown).toContain('inbox');
  await world.http('/tree/restart', { path: 'root/core/inbox' });
  await expect.poll(() => shown).toMatch(/inbox.*restarted 1×, last shutdown/);
});

test('a restart takes along the siblings that depend on the child, and refuses what would not come back', async () => {
  expect((await world.http('/tree/restart', { path: 'root/topics/topic:notes' })).status).toBe(409);
  for (const path of ['root', 'root/nothing', ''])
    expect((await world.http('/tree/restart', { path })).status).toBe(404);
  expect((await world.http('/tree/restart', { path: 'root/topics' })).status).toBe(202);
  await expect.poll(() => nodeAt('root/bridges')).toMatchObject({ restarts: 1 });
  expect(await nodeAt('root/core')).toMatchObject({ restarts: 0 });
  expect((await world.say('notes', 'still here')).reply).toBe('echo: still here');
});

test('the diagrams are drawn from the machines, and the check fails when they are stale', () => {
  const file = join(world.root, 'diagrams.md');
  const run = (...flags) => spawnSync(process.execPath, ['scripts/diagrams.js', file, ...flags]).status;
  expect([run(), run('--check')]).toEqual([0, 0]);
  const text = readFileSync(file, 'utf8');
  expect(text).toContain('_session_starting -->|"launch failed"| _session_degraded');
  writeFileSync(file, text.replace('launch failed', 'launch done'));
  expect(run('--check')).toBe(1);
});
