import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createSpool, hookCommand, SpoolReader } from '../../src/terminal/spool.js';

let dir;
let env;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), "coppice spool's "));
  env = createSpool(dir);
});
afterEach(() => rmSync(dir, { recursive: true, force: true }));

const hook = (mode, payload) =>
  execa('sh', ['-c', hookCommand(mode)], { env, input: JSON.stringify(payload), reject: false });
const arrival = () =>
  vi.waitUntil(() => [...new SpoolReader(dir).take()][0], { interval: 5, timeout: 10_000 });

test('calls made with no daemon are read later, in order, until they are settled', async () => {
  for (const n of [1, 2, 3]) await hook('tell', { n });
  const first = [...new SpoolReader(dir).take()];
  expect(first.map(({ payload }) => payload.n)).toEqual([1, 2, 3]);
  first[0].settle();
  expect([...new SpoolReader(dir).take()].map(({ id }) => id)).toEqual([first[1].id, first[2].id]);
});

test('a call that asks waits for whichever reader answers it, and leaves nothing behind', async () => {
  const asking = hook('ask', { tool: 'x' });
  expect((await arrival()).isAwaited()).toBe(true);
  (await arrival()).settle({ decision: '否' });
  expect(await asking).toMatchObject({ exitCode: 0, stdout: '{"decision":"否"}' });
  expect(readdirSync(join(dir, 'calls'))).toEqual([]);
});

test('a caller that was killed is no longer awaited', async () => {
  const asking = hook('ask', {});
  const call = await arrival();
  asking.kill('SIGKILL');
  await asking;
  expect(call.isAwaited()).toBe(false);
});

test('with no way to the daemon, a call that asks blocks its tool and one that tells blocks nothing', async () => {
  rmSync(join(dir, 'calls'), { recursive: true });
  expect(await hook('ask', {})).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('blocked') });
  expect((await hook('tell', {})).exitCode).toBe(1);
});

test('a ring with no answer behind it blocks the call', async () => {
  const asking = hook('ask', {});
  await arrival();
  const bell = readdirSync(join(dir, 'calls')).find((file) => file.endsWith('.bell'));
  writeFileSync(join(dir, 'calls', bell), '\n');
  expect(await asking).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('did not answer') });
});
