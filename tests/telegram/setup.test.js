import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as read } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { BotApi, OWNER } from '../support/bot-api.js';
import { worldForTest } from '../support/fixtures.js';
import { COPPICE, until } from '../support/world.js';

const owner = { chat: OWNER };

async function setUp(configure, env) {
  const api = await BotApi.start({ speed: 50 });
  onTestFinished(() => api.close());
  const world = await worldForTest(configure(api.settings), env?.(api));
  const heard = (place, text) => until(() => api.in(place).find((message) => message.text.includes(text)));
  return { api, world, heard, file: join(world.home, 'config.json') };
}

async function init(world, input) {
  const child = spawn(process.execPath, [COPPICE, 'init'], { cwd: world.workspace, env: world.env });
  child.stdin.end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    read(child.stdout),
    read(child.stderr),
    once(child, 'exit'),
  ]);
  return { output: stdout + stderr, code };
}

test("init checks the token, keeps the user's config, and its code pairs one sender", async () => {
  const { api, world, heard, file } = await setUp(({ apiRoot, limits }) => ({
    telegram: { apiRoot, limits },
  }));
  const mine = `// Mine.\n${JSON.stringify(world.config, null, 2).replace('"apiRoot"', '/* Local. */ "apiRoot"')}`;
  writeFileSync(file, mine);
  expect(await init(world, 'nonsense\n')).toMatchObject({
    code: 1,
    output: expect.stringContaining('not a bot token'),
  });
  expect(await init(world, '7001:wrong\n')).toMatchObject({
    code: 1,
    output: expect.stringContaining('401'),
  });
  expect(readFileSync(file, 'utf8')).toBe(mine);

  const { output } = await init(world, api.token);
  expect(output).toMatch(/@CoppiceBot.*Topics.*privacy mode is on/s);
  expect(output).not.toContain(api.token);
  expect(readFileSync(file, 'utf8').replace(`,\n    "token": "${api.token}"`, '')).toBe(mine);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const [, code] = /start=(\w+)/.exec(output);
  const late = { chat: 5, user: 5 };
  api.write(owner, 'too early');
  api.write({ chat: -9, user: 5 }, code);
  api.write(owner, `/start ${code}`);
  api.write(late, code);
  await world.start();
  await heard(owner, 'Paired.');
  await heard(late, 'not paired');
  api.write(owner, '/route');
  await heard(owner, 'This topic uses');
  expect(await world.messages(`telegram:${OWNER}`)).toMatchObject([{ text: '/route' }]);
});

test('with no token, init writes an empty config and forwarding is refused', async () => {
  const { world, file } = await setUp(({ apiRoot }) => ({ telegram: { apiRoot } }));
  await world.start();
  expect((await world.http('/internal/telegram-forward', { update_id: 1 })).status).toBe(409);
  rmSync(file);
  expect(await init(world, '')).toMatchObject({ code: 0, output: expect.stringContaining('not set up') });
  expect(readFileSync(file, 'utf8')).toContain('{}');
});

test('the id that anonymous admins share cannot be listed', async () => {
  const { world } = await setUp((telegram) => ({ telegram: { ...telegram, allowedUsers: [1087968824] } }));
  await expect(world.start()).rejects.toThrow(
    'telegram.allowedUsers.0: is an id that all anonymous senders share',
  );
});

test('with the breaker open the owner is told, /lifeline answers, and messages wait for the daemon', async () => {
  const { api, world, heard, file } = await setUp(
    ({ token: _, ...telegram }) => ({ telegram, lifeline: { backoffSeconds: 0.01, breakerFailures: 2 } }),
    ({ token }) => ({ COPPICE_TELEGRAM_TOKEN: token }),
  );
  await world.start();
  await until(() => world.log.includes('coppice is running'));
  writeFileSync(file, JSON.stringify({ ...world.config, prot: 1 }));
  process.kill(world.address.pid, 'SIGKILL');
  expect((await heard(owner, 'coppice is down')).text).toContain('unknown key "prot"');

  const group = { chat: -77 };
  world.when('meanwhile', { shell: 'env' });
  api.write({ chat: 5, user: 5 }, '/lifeline restart');
  api.write(group, 'sent meanwhile');
  await heard(group, 'is kept');
  await until(() => api.pending.length === 0);
  world.configure({ ...world.config, permissions: 'autonomous' });
  api.write(owner, '/lifeline reset');

  const { text } = await heard(group, 'tool:');
  expect(text).toContain('PATH=');
  expect(JSON.stringify(api.messages) + world.log).not.toContain(api.token);
  expect(await world.messages('telegram:-77')).toHaveLength(1);
  expect((await world.get('/telegram')).links.map(({ topic }) => topic)).toEqual(['system', 'telegram:-77']);
  expect(api.in({ chat: 5 })).toEqual([]);
});
