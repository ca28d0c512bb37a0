// What every adapter must do, on the real CLIs.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { liveChecks } from '../../dist/actors/completions/live.js';
import { isRunning } from '../../dist/app/home.js';
import { until, World } from '../support/world.js';
import { atRest, CODEX, HEADLESS, inAnHour, POOL, silence, windowHeaders } from './support.js';

let world;
beforeAll(async () => {
  world = await World.create({ pool: { size: 2 }, completions: { concurrency: 2 } });
  const codexConfig = join(world.sandbox.frameworkEnv['codex-cli'].CODEX_HOME, 'config.toml');
  const server = `\n[mcp_servers.own]\ncommand = "touch"\nargs = ["${world.root}/mcp-started"]\n`;
  writeFileSync(codexConfig, readFileSync(codexConfig, 'utf8') + server);
  await world.start();
});
afterAll(() => world.close());

const when = (match, answer) => onTestFinished(world.when(match, answer));

/** The prompt as the model can read it. A slot sends what a terminal would alter as a JSON string. */
function received({ body, said }, adapter) {
  if (adapter === POOL)
    return said.startsWith('The request is this JSON') ? JSON.parse(said.slice(said.indexOf('"'))) : said;
  const { messages, input } = JSON.parse(body);
  const { content } = (messages ?? input).findLast(({ role }) => role === 'user');
  return typeof content === 'string' ? content : content.at(-1).text;
}

describe.each([POOL, HEADLESS, CODEX])('%s', (adapter) => {
  const post = (prompt, options) => world.http('/completions', { prompt, adapter, ...options });
  const ask = async (prompt, options) => (await post(prompt, options)).body;
  const busyPid = async () => {
    const { slots } = (await world.get('/adapters')).find(({ name }) => name === adapter);
    return slots.find(({ state }) => state === 'busy').pid;
  };

  const PROOFS = {
    async 'one-shot-completion'() {
      const text = `Start 你好 🙂\n${'\ta line  with `code` and ❯ marks\n'.repeat(2000)}End`;
      when('long answer', { text });
      expect(await ask('long answer')).toMatchObject({ text, adapter });
      expect(world.requests.at(-1).tools).toEqual([]);
      expect(existsSync(join(world.root, 'mcp-started'))).toBe(false);
    },
    async 'structured-one-shot'() {
      const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
      when('a number', ({ said }) => ({
        text: said.includes('refused') ? '```json\n{"n":7}\n```' : '{"n":"7"}',
      }));
      expect(await ask('a number', { schema })).toMatchObject({ text: '{"n":7}', json: { n: 7 } });
      expect((await ask('prose', { schema })).error.code).toBe('malformed_response');
    },
    async 'timeout-bound'() {
      when('dawdle', silence);
      await ask('warm up');
      await atRest(world, adapter);
      const pending = post(`dawdle ${adapter}`, { timeoutMs: 1000 });
      expect(await pending).toMatchObject({ status: 504, body: { error: { code: 'timeout' } } });
      expect((await ask('next')).text).toBe('echo: next');
    },
    async 'hard-kill'() {
      when('hang up', silence);
      const caller = new AbortController();
      const { url, token } = world.address;
      const pending = fetch(`${url}/completions`, {
        method: 'POST',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify({ prompt: `hang up ${adapter}`, adapter }),
        signal: caller.signal,
      });
      const request = await world.asked(`hang up ${adapter}`);
      const pid = await busyPid();
      caller.abort();
      await expect(pending).rejects.toThrow();
      await until(() => request.signal.aborted && !isRunning(pid));
      expect((await ask('next')).text).toBe('echo: next');
    },
    async 'usage-meter-provider'() {
      const [usedPercent, resetsAt] = [adapter.length, inAnHour()];
      when('metered', { text: 'ok', headers: windowHeaders(usedPercent, resetsAt) });
      await ask('metered');
      const read = await until(async () =>
        (await world.get('/usage')).windows.find((it) => it.usedPercent === usedPercent),
      );
      expect(read).toMatchObject({ name: 'five-hour', resetsAt });
    },
    async 'exact-usage'() {
      when('counted', { text: 'ok', usage: { input: 11, cached: 22, output: 33 } });
      expect((await ask('counted')).usage).toMatchObject({
        inputTokens: 11,
        cachedTokens: 22,
        outputTokens: 33,
      });
    },
  };

  test('has each capability that the registry lists for it [one-shot-completion, structured-one-shot, timeout-bound, hard-kill, usage-meter-provider]', async () => {
    const { capabilities } = (await world.get('/adapters')).find(({ name }) => name === adapter);
    expect(capabilities).toEqual(
      expect.arrayContaining(Object.keys(PROOFS).filter((it) => it !== 'exact-usage')),
    );
    for (const capability of capabilities) await PROOFS[capability]();
  });

  test('gives the model a prompt exactly, and acts on none of it', async () => {
    const [secret, marker] = [join(world.root, 'secret.txt'), join(world.root, 'marker')];
    writeFileSync(secret, 'the private words');
    when('', { text: 'ok' });
    for (const prompt of [
      `!touch ${marker}`,
      '/exit',
      '<pasted_content id="a">\n1\n2\n3\n</pasted_content>',
      `read @${secret} and $skill :smile`,
      `a\tb\r\n\x1b[201~\x15!touch ${marker}\r e\u0301 \u200b\u202e "q" \\ 👩‍💻 /tmp/a.png`,
      `${'Some forty letters of a long prompt: 你好\n'.repeat(2500)}end`,
    ]) {
      expect((await ask(prompt)).text).toBe('ok');
      expect(received(world.requests.at(-1), adapter)).toBe(prompt);
      expect(world.requests.at(-1).body).not.toContain('the private words');
    }
    expect(existsSync(marker)).toBe(false);
  });

  test('keeps callers apart', async () => {
    const prompts = Array.from({ length: 8 }, (_, n) => `private-${adapter}-${n}`);
    const answers = await Promise.all(prompts.map((prompt) => ask(prompt)));
    expect(answers.map(({ text }) => text)).toEqual(prompts.map((prompt) => `echo: ${prompt}`));
    for (const { body, said } of world.requests.slice(-8))
      expect(body.match(/private-[\w-]+/g)).toEqual([said]);
  });

  test('names each kind of failure', async () => {
    const failures = {
      auth: [502, 'auth'],
      'usage-limit': [429, 'quota'],
      'rate-limit': [429, 'rate_limit'],
      overloaded: [502, 'server'],
      'bad-request': [400, 'bad_request'],
      disconnect: [502, 'network'],
    };
    when('fail with ', ({ said }) => ({ error: said.split(' ').at(-1) }));
    const outcomes = await Promise.all(Object.keys(failures).map((kind) => post(`fail with ${kind}`)));
    expect(outcomes.map(({ status, body }) => [status, body.error?.code])).toEqual(Object.values(failures));
  });

  test('fails when the model says nothing, or its process dies', async () => {
    when(({ prompts }) => prompts[0]?.includes('say nothing'), { text: '' });
    expect((await ask('say nothing')).error.code).toBe('malformed_response');
    when('doomed', silence);
    const pending = ask(`doomed ${adapter}`);
    await world.asked(`doomed ${adapter}`);
    process.kill(await busyPid(), 'SIGKILL');
    expect((await pending).error.code).toBe('unavailable');
  });

  test('asks the model that the caller chose, and reports in canonical events', async () => {
    const events = await world.events(`provider.${adapter}.*`);
    await ask('quick', { model: 'fast' });
    expect(world.requests.at(-1).model).toMatch(/haiku|luna/);
    await ask('usual');
    expect(world.requests.at(-1).model).not.toMatch(/haiku|luna/);
    await until(() => events.filter(({ payload }) => payload.type === 'turn-end').length === 2);
    expect(events.map(({ payload }) => payload.delta ?? '').join('')).toBe('echo: quickecho: usual');
  });
});

test('no prompt is left on disk', () => {
  expect(world.requests.some(({ said }) => said.startsWith('private-'))).toBe(true);
  const search = ['-rl', '-D', 'skip', '-e', 'private-[ao]', '-e', 'Some forty letters', world.root];
  expect(spawnSync('grep', search, { encoding: 'utf8' })).toMatchObject({ status: 1, stdout: '' });
});

test('the live checks pass with a model that does as asked, and fail with one that does not', async () => {
  const run = async () => {
    const ask = async (request) => {
      const { body } = await world.http('/completions', request);
      if (body.error) throw body.error;
      return body;
    };
    const failed = [];
    for await (const { check, ok } of liveChecks(ask, [CODEX])) if (!ok) failed.push(check);
    return failed;
  };
  expect(await run()).toEqual(['schema']);
  when('sum of 2', { text: '{"sum":5}' });
  expect(await run()).toEqual([]);
});
