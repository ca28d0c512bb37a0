import { existsSync, linkSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until, World } from '../support/world.js';
import { write } from './support.js';

let world;
const inbox = (name = '') => join(world.home, 'inbox', name);
const taken = (name) => until(() => !existsSync(inbox(name)), 10_000);

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world.close());

test('a file that is put in twice, with its times kept, is two messages', async () => {
  const daily = join(world.root, 'daily.json');
  write(daily, { topic: 'daily', text: '/status' });
  for (const _ of [1, 2]) {
    linkSync(daily, inbox('daily.json'));
    await taken('daily.json');
  }
  expect(await world.messages('daily')).toHaveLength(2);
});

test('a file that cannot be read as it was meant is refused, and holds up no other', async ({
  onTestFinished,
}) => {
  onTestFinished(() => rmSync(inbox('1.json'), { force: true }));
  symlinkSync('1.json', inbox('1.json'));
  writeFileSync(inbox('2.json'), JSON.stringify({ topic: 'odd', text: '/feedback café' }), 'latin1');
  write(inbox('3.json'), { topic: 'odd', text: '/status' });
  await taken('3.json');
  expect(await world.messages('odd')).toMatchObject([{ text: '/status' }]);
  const notices = async () => JSON.stringify(await world.messages('system'));
  await expect.poll(notices).toContain('1.json was refused: it is a link');
  await expect.poll(notices).toContain('2.json was refused: it is not in UTF-8');
});

test('an inbox that is removed and made again is still watched', async () => {
  rmSync(inbox(), { recursive: true });
  mkdirSync(inbox(), { recursive: true });
  // Two sweeps may be due to the removal itself.
  for (const name of ['1.json', '2.json', '3.json']) {
    write(inbox(name), { topic: 'anew', text: '/status' });
    await taken(name);
  }
  expect(await world.messages('anew')).toHaveLength(3);
});
