import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../../dist/app/home.js';
import { worldForTest } from '../support/fixtures.js';
import { gate, until } from '../support/world.js';
import { atRest, CODEX, HEADLESS, POOL, silence } from './support.js';

const ask = async (world, prompt, options) => (await world.http('/completions', { prompt, ...options })).body;

test('a dead slot is replaced, and a pool that cannot replace it degrades, is avoided, and heals', async () => {
  const world = await worldForTest(({ root }) => ({
    pool: { size: 1 },
    frameworkBinaryPaths: { 'claude-code': join(root, 'claude') },
  }));
  const real = world.sandbox.frameworkBinaryPaths['claude-code'];
  const install = (script) =>
    writeFileSync(join(world.root, 'claude'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  install(`exec ${real} "$@"`);
  await world.start();
  const events = await world.events('pool.>');
  const killSlot = async () => {
    const [{ pid }] = await atRest(world, POOL);
    process.kill(pid, 'SIGKILL');
    await until(async () => (await world.get('/pool')).slots[0].pid !== pid);
  };

  await killSlot();
  expect(await ask(world, 'one')).toMatchObject({ text: 'echo: one', adapter: POOL });
  expect(events).toEqual([]);

  install(`case $1 in -p | auth) exec ${real} "$@" ;; esac; echo no terminal today; exit 1`);
  await killSlot();
  await until(() => events.length > 0);
  expect(await world.get('/pool')).toMatchObject({
    state: expect.stringContaining('degraded'),
    cause: expect.stringContaining('no terminal today'),
  });
  expect(await world.get('/health')).toEqual({ status: 'degraded' });
  expect(await ask(world, 'two')).toMatchObject({ text: 'echo: two', adapter: HEADLESS });
  expect((await ask(world, 'two', { adapter: POOL })).error.code).toBe('unavailable');

  install(`exec ${real} "$@"`);
  await until(() => events.at(-1).subject === 'pool.healed', 70_000);
  expect(events[0].subject).toBe('pool.degraded');
  expect((await ask(world, 'three')).adapter).toBe(POOL);
}, 120_000);

test('work draws on SDK credit until the margin, and after a SIGKILL nothing of the old daemon is left', async () => {
  const world = await (await worldForTest({ pool: { size: 1 }, completions: { sdkCreditUsd: 1 } })).start();
  world.when('costly', { text: 'ok', usage: { output: 500_000 } });
  const [first, second] = [await ask(world, 'cheap'), await ask(world, 'cheap')];
  expect(second).toMatchObject({ adapter: HEADLESS, usage: first.usage });
  expect((await world.get('/usage')).credit.remainingUsd).toBeCloseTo(1 - 2 * first.usage.costUsd, 9);
  expect((await ask(world, 'costly')).adapter).toBe(HEADLESS);
  expect(await ask(world, 'pooled')).toMatchObject({ adapter: POOL, usage: { estimated: true } });

  world.when('hang', silence);
  for (const adapter of [HEADLESS, CODEX]) {
    ask(world, `hang ${adapter}`, { adapter }).catch(() => {});
    await world.asked(`hang ${adapter}`);
  }
  const pids = (await world.get('/adapters')).flatMap(({ slots }) => slots.flatMap(({ pid }) => pid ?? []));
  expect(pids.length).toBeGreaterThanOrEqual(3);
  await world.kill();
  await world.start();
  await until(() => !pids.some(isRunning));
  expect((await world.get('/usage')).credit).toEqual({ totalUsd: 1, remainingUsd: 0 });
  expect((await ask(world, 'again')).adapter).toBe(POOL);
});

test('with one CLI missing the other answers, and requests are checked and bounded', async () => {
  const world = await worldForTest(({ root, sandbox }) => ({
    framework: 'codex-cli',
    pool: { size: 1 },
    completions: { concurrency: 1, maxQueue: 1 },
    frameworkBinaryPaths: { ...sandbox.frameworkBinaryPaths, 'claude-code': join(root, 'absent') },
  }));
  await world.start();
  expect(await world.get('/pool')).toMatchObject({ state: 'off', slots: [] });
  expect(await world.cli('ask', '- hello')).toMatchObject({ code: 0, stdout: 'echo: - hello\n' });
  const schema = join(world.root, 'schema.json');
  writeFileSync(schema, '\uFEFF{\r\n  "type": "integer"\r\n}\r\n');
  world.when('count', { text: '3' });
  expect(await world.cli('ask', 'count', '--schema', schema)).toMatchObject({ code: 0, stdout: '3\n' });
  expect(await world.cli('ask', 'hello', '--framework', 'claude-code')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Claude Code is not at'),
  });
  expect(await world.get('/health')).toEqual({ status: 'ok' });
  expect((await world.get('/adapters?capability=exact-usage')).map(({ name }) => name)).toEqual([
    HEADLESS,
    CODEX,
  ]);
  expect(await world.get('/adapters?capability=thread-fork')).toEqual([]);

  for (const [body, status, cause] of [
    [{ prompt: ' ' }, 400, 'prompt: is empty'],
    [{ prompt: 'x'.repeat(2 ** 20 + 1) }, 413, 'over 1 MiB'],
    [{ adapter: 'other' }, 400, 'There is no adapter'],
    [{ adapter: CODEX, framework: 'claude-code' }, 400, 'runs codex-cli'],
    [{ adapter: POOL }, 503, 'is off'],
    [{ model: 'nonsense' }, 400, 'not a model'],
    [{ schema: { type: 'nonsense' } }, 400, 'schema: '],
    [{ caller: 'stop-gate' }, 400, 'unknown key "caller"'],
  ]) {
    const refused = await world.http('/completions', { prompt: 'hi', ...body });
    expect([refused.status, refused.body.error.message]).toEqual([status, expect.stringContaining(cause)]);
  }

  const held = gate();
  world.when('hold', () => held.then(() => ({ text: 'held' })));
  const waiting = [ask(world, 'hold')];
  await world.asked('hold');
  const queued = (count) => until(async () => (await world.get('/adapters')).at(-1).queued === count);
  waiting.push(ask(world, 'second'));
  await queued(1);
  expect(await world.http('/completions', { prompt: 'third' })).toMatchObject({
    status: 429,
    body: { error: { code: 'queue_full' } },
  });
  waiting.push(world.http('/bus/completion.run', { prompt: 'other caller' }).then(({ body }) => body));
  await queued(2);
  held.open();
  expect((await Promise.all(waiting)).map(({ text }) => text)).toEqual([
    'held',
    'echo: second',
    'echo: other caller',
  ]);

  await world.stop();
  expect(await world.cli('doctor', '--live')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +live +It asks through the daemon/),
  });
  world.configure({ ...world.config, framework: 'claude-code' });
  await world.start();
  expect(await ask(world, 'whoever is there')).toMatchObject({ adapter: CODEX });
});
