import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { worldForTest } from '../support/fixtures.js';
import { FRAMEWORKS, until } from '../support/world.js';
import { CODEX, inAnHour, windowHeaders } from './support.js';

test("sessions' tokens are counted once, their windows are shown, and the user's status line still runs", async () => {
  const world = await worldForTest({ topicFrameworks: { 'codex-cli': 'codex-cli' } });
  const seen = join(world.root, 'seen.json');
  writeFileSync(
    join(world.sandbox.frameworkEnv['claude-code'].CLAUDE_CONFIG_DIR, 'settings.json'),
    JSON.stringify({ statusLine: { type: 'command', command: `cat >${seen}` } }),
  );
  await world.start();
  expect((await world.say('claude-code', '/quota')).reply).toMatch('No CLI has reported');
  world.when('', { text: 'ok', usage: { cached: 1000 }, headers: windowHeaders(85, inAnHour()) });
  const cached = async () => (await world.get('/usage')).series.reduce((sum, it) => sum + it.cachedTokens, 0);

  await Promise.all(FRAMEWORKS.map((topic) => world.say(topic, 'one')));
  await expect.poll(cached).toBe(2000);
  await until(() => existsSync(seen) && readFileSync(seen, 'utf8').includes('five_hour'));
  await world.kill();
  await world.start();
  await Promise.all(FRAMEWORKS.map((topic) => world.say(topic, 'two')));
  await expect.poll(cached).toBe(4000);
  await until(async () => (await world.get('/usage')).windows.length === 2);

  for (const shown of [(await world.say('claude-code', '/q')).reply, (await world.cli('status')).stdout]) {
    for (const framework of FRAMEWORKS) expect(shown).toMatch(`${framework}, five-hour: 85% used, resets`);
    expect(shown).toMatch('near its limit');
  }
});

test('what falls out of the last 50 messages is summarised in batches, until the summariser burns', async () => {
  const world = await (await worldForTest({ burn: { minTokens: 50_000, intervalSeconds: 0.1 } })).start();
  const db = new Database(join(world.home, 'coppice.db'));
  const addTurns = (from, count) => {
    const insert = db.prepare(
      `INSERT INTO messages (id, topicId, kind, origin, status, createdAt, endedAt, text, reply)
       SELECT ?, id, 'prompt', 'sender', 'answered', 1, 1, ?, 'ok' FROM topics WHERE name = 't'`,
    );
    for (let n = from; n < from + count; n++) insert.run(`old${n}`, `fact ${n}.`);
  };
  const burns = await world.events('burn.*');
  const ends = await world.events('completion.ended');
  world.when('running summary', { text: 'The early facts.', usage: { output: 60_000 } });
  await world.say('t', '/quota');
  addTurns(0, 51);
  await world.say('t', '/quota');
  const { said } = await world.asked('running summary');
  expect(said).toContain('fact 0.');
  expect(said).not.toContain('fact 20.');
  await until(() => db.prepare('SELECT 1 FROM topics WHERE summary IS NOT NULL').get());
  await world.say('t', 'hello');
  expect(world.requests.at(-1).prompt).toContain('Summary: The early facts.');
  expect(world.requests.filter((request) => request.said.includes('running summary'))).toHaveLength(1);

  await until(() => burns.length > 0);
  expect(burns[0].payload).toMatchObject({ key: expect.stringMatching(/^summary::/), throttled: true });
  addTurns(51, 30);
  db.close();
  await world.say('t', '/quota');
  await until(() => ends.at(-1).payload.outcome === 'throttled');
  expect((await world.http('/completions', { prompt: 'mine' })).body.text).toBe('echo: mine');
});

test('an inherited base URL waits for approval, and a login by API key warns or is refused', async () => {
  const world = await worldForTest();
  const { ANTHROPIC_BASE_URL, ...claudeEnv } = world.sandbox.frameworkEnv['claude-code'];
  const frameworkEnv = { ...world.sandbox.frameworkEnv, 'claude-code': claudeEnv };
  world.env.ANTHROPIC_BASE_URL = ANTHROPIC_BASE_URL;
  const login = { auth_mode: 'apikey', OPENAI_API_KEY: 'made-up-key' };
  writeFileSync(join(frameworkEnv['codex-cli'].CODEX_HOME, 'auth.json'), JSON.stringify(login));
  const ask = async (adapter) => (await world.http('/completions', { prompt: 'hi', adapter })).body;

  world.configure({ frameworkEnv, credentials: { apiKeyLogin: 'refuse' } });
  await world.start();
  expect((await ask()).error.message).toMatch('credentials.approvedBaseUrls');
  expect((await ask(CODEX)).error).toMatchObject({
    code: 'auth',
    message: expect.stringContaining('API key'),
  });
  await world.post('t', 'hi');
  expect((await world.session('t', 'degraded')).cause).toMatch('ANTHROPIC_BASE_URL');
  expect(world.requests).toEqual([]);
  await world.stop();

  world.configure({ frameworkEnv, credentials: { approvedBaseUrls: [ANTHROPIC_BASE_URL] } });
  await world.start();
  const audits = await world.events('credentials.audited');
  expect([(await ask()).text, (await ask(CODEX)).text]).toEqual(['echo: hi', 'echo: hi']);
  await until(
    () => world.log.includes('every token is billed') && audits.some(({ payload }) => payload.apiKey),
  );
  expect(audits.at(-1).payload.variables).toContain('HOME');
  expect(world.log + JSON.stringify(audits)).not.toMatch(/made-up-key|scripted-model-(key|token)/);
});
