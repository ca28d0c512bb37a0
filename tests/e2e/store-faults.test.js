import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { worldForTest } from '../support/fixtures.js';
import { gate, until } from '../support/world.js';

const limitFiles = ({ address }, bytes) =>
  execFileSync('prlimit', [`--pid=${address.pid}`, `--fsize=${bytes}:`]);
const storeFault = async (world) =>
  (await world.get('/status')).degraded.find(({ part }) => part === 'store')?.cause;
const setAside = ({ home }, pattern) =>
  readdirSync(home)
    .filter((name) => pattern.test(name))
    .map((name) => join(home, name));

test('with no room, new work is refused, the daemon stays up, and the turn in hand is answered once there is', async () => {
  const world = await (await worldForTest()).start();
  const { pid } = world.address;
  const events = await world.events('store.*');
  const crashes = await world.events('supervisor.child.exited');
  const answer = gate();
  world.when('slow', () => answer);
  const inHand = await world.post('t', 'slow');
  await world.asked('slow');
  await until(async () => (await world.messages('t'))[0].status === 'running');

  limitFiles(world, 1);
  const refused = await world.http('/topics/t/messages', { text: 'refused' });
  expect(refused).toMatchObject({ status: 503, body: { error: { code: 'store_unavailable' } } });
  expect(await storeFault(world)).toContain('cannot be written');
  answer.open({ text: 'kept' });
  await until(() => crashes.length > 0);
  await world.http('/tree/kill', { path: 'root/core/commands' });
  expect(await world.get('/health')).toEqual({ status: 'degraded' });

  limitFiles(world, 'unlimited');
  expect((await world.ended('t', inHand)).reply).toBe('kept');
  await expect.poll(() => events.map(({ subject }) => subject)).toEqual(['store.degraded', 'store.healed']);
  expect((await world.say('t', '/status')).status).toBe('answered');
  expect((await world.messages('t')).map(({ text }) => text)).toEqual(['slow', '/status']);
  expect(world.address.pid).toBe(pid);
});

test('files found damaged at the start are set aside whole, and reported until they are dealt with', async () => {
  const world = await worldForTest();
  const rubbish = (name) => `not ${name} `.repeat(500);
  const starting = ['coppice.db', 'coppice.db-wal', 'lock'];
  for (const name of starting) writeFileSync(join(world.home, name), rubbish(name));
  await world.start();
  await world.stop();
  writeFileSync(join(world.home, 'crashes.json'), rubbish('crashes.json'));
  await world.start();

  expect(await storeFault(world)).toMatch(/coppice\.db\.damaged-.*crashes\.json\.damaged-.*lock\.damaged-/);
  const kept = setAside(world, /damaged-\w+(-wal)?$/).map((file) => readFileSync(file, 'utf8'));
  expect(kept.sort()).toEqual([...starting, 'crashes.json'].map(rubbish).sort());
  const told = (await world.messages('system')).filter(({ reply }) => reply.startsWith('Found damaged'));
  expect(told).toHaveLength(3);

  for (const file of setAside(world, /damaged/)) rmSync(file);
  await expect.poll(() => storeFault(world)).toBeUndefined();
});

test('damage that a running daemon meets is set aside, and a fresh store serves', async () => {
  const world = await (await worldForTest()).start();
  await world.say('t', '/help');
  await world.stop();
  const file = join(world.home, 'coppice.db');
  const db = new Database(file);
  const page = db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'messagesOfTopic'").pluck().get();
  db.close();
  const damaged = readFileSync(file).fill(0xff, (page - 1) * 4096, page * 4096);
  writeFileSync(file, damaged);

  await world.start();
  await world.messages('t').catch(() => {});
  await expect.poll(() => storeFault(world)).toContain('coppice.db.damaged-');
  expect(readFileSync(setAside(world, /db\.damaged-\w+$/)[0]).equals(damaged)).toBe(true);
  expect((await world.say('t', '/help')).status).toBe('answered');
});
