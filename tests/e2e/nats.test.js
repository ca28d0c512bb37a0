import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, headers } from '@nats-io/transport-node';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { NatsServer } from '../support/cluster.js';
import { worldForTest } from '../support/fixtures.js';
import { World } from '../support/world.js';

const PEER = { token: 'a-made-up-token-of-a-peer-agent' };
const connected = (world) => world.actor('nats', 'connected');

describe('the bus, opened under the permissions that the manual gives', () => {
  let nats;
  let world;
  let client;
  const ask = async (subject, body, options) =>
    (
      await client.request(`coppice.${subject}`, JSON.stringify(body), { timeout: 30_000, ...options })
    ).json();

  beforeAll(async () => {
    const [, config] = /```conf\n([\s\S]+?)```/.exec(
      readFileSync(new URL('../../docs/scaling.md', import.meta.url), 'utf8'),
    );
    nats = await new NatsServer(config.replace(/\$(\w+)_PASSWORD/g, '"$1"')).start();
    world = await World.start({
      nats: { url: nats.url, user: 'coppice', password: 'COPPICE' },
      peers: { ada: PEER },
    });
    await connected(world);
    client = await connect({ servers: nats.url, user: 'client', pass: 'CLIENT' });
  });
  afterAll(async () => {
    await client.close();
    await world.close();
    await nats.close();
  });

  test('lets a client send a message, follow its reply, and ask for a completion', async () => {
    const replies = client.subscribe('coppice.turn.*.ended', { max: 1 });
    const { id } = await ask('message.accept', { topic: 'a.b', text: 'hello' });
    for await (const event of replies)
      expect(event.json()).toMatchObject({ id, topic: 'a.b', reply: 'echo: hello' });
    expect((await ask('completion.run', { prompt: 'quick one' })).text).toContain('quick one');
    expect(world.log).not.toContain('COPPICE"');
  });

  test('lets a peer in by its own token', async () => {
    expect(await ask('peer.message', { ...PEER, text: 'do it', wait: true })).toMatchObject({
      status: 'answered',
      reply: expect.stringContaining('do it'),
    });
    expect((await ask('peer.message', { token: 'wrong', text: 'do it' })).error.status).toBe(401);
  });

  test('parses input as HTTP does', async () => {
    expect((await ask('message.accept', { topic: 't', text: '' })).error).toMatchObject({
      status: 400,
      message: 'text: is empty',
    });
    expect((await client.request('coppice.message.accept', '{')).json().error.message).toContain(
      'not valid JSON',
    );
  });

  test('takes a large message in parts', async () => {
    const text = `/route ${'"'.repeat(900_000)}`;
    const body = Buffer.from(JSON.stringify({ topic: 'big', text }));
    const part = (n) => {
      const label = headers();
      label.set('Coppice-Part', `mine ${n}/2`);
      return [body.subarray((n - 1) * 1e6, n * 1e6), { headers: label }];
    };
    client.publish('coppice.message.accept', ...part(1));
    const [data, options] = part(2);
    await client.request('coppice.message.accept', data, { ...options, timeout: 30_000 });
    expect((await world.messages('big'))[0].text).toBe(text);
  });

  test("keeps a client off the workers' subjects, the stream, the leases and others' requests", async () => {
    for (const subject of [
      'coppice-workers.snapshot',
      'coppice.daemon.stop',
      '$KV.coppice-leases.x',
      '$JS.API.STREAM.INFO.coppice-reports',
    ]) {
      await expect(client.request(subject, '{}')).rejects.toThrow(/Permissions Violation/i);
    }
    for (const subject of ['coppice-workers.>', '>', 'coppice.message.accept']) {
      expect(String(await client.subscribe(subject, { callback() {} }).closed)).toMatch(
        /Permissions Violation/i,
      );
    }
  });

  test('answers to no reply subject of its own, and takes no unlisted subject from anyone', async () => {
    const insider = await connect({ servers: nats.url, user: 'coppice', pass: 'COPPICE' });
    onTestFinished(() => insider.close());
    const heard = insider.subscribe('coppice-workers.planted', { callback() {} });
    await expect(insider.request('coppice.daemon.stop', '{}')).rejects.toThrow(/no responders/i);
    client.publish('coppice.message.accept', '{}', { reply: 'coppice-workers.planted' });
    await ask('message.accept', {});
    await insider.flush();
    expect(heard.getReceived()).toBe(0);
  });
});

test('TLS and a token are used, and a server that cannot be trusted is a visible outage', async () => {
  const world = await worldForTest();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(world.root, name));
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const nats = await new NatsServer(
    `tls { cert_file: "${cert}", key_file: "${key}" }\nauthorization { token: "made-up" }`,
  ).start();
  onTestFinished(() => nats.close());
  const settings = { url: `tls://127.0.0.1:${nats.port}`, token: 'made-up' };

  world.configure({ nats: settings });
  await world.start();
  await expect.poll(async () => (await world.get('/status')).degraded[0]?.cause).toMatch(/self.signed/);
  await world.stop();
  world.configure({ nats: { ...settings, tls: { caFile: cert } } });
  await world.start();
  await connected(world);
  expect(await world.get('/health')).toEqual({ status: 'ok' });
});

test('a worker needs a server, and without nats.url no NATS code is loaded', async () => {
  const world = await worldForTest({}, { NODE_DEBUG: 'esm' });
  expect((await world.cli('worker')).stderr).toContain('nats.url: a worker needs');
  await world.start();
  await expect.poll(() => world.log).toContain('node_modules/fastify');
  expect(world.log).not.toContain('@nats-io');
});
