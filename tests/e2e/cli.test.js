import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn as spawnInTerminal } from 'node-pty';
import { describe, expect, onTestFinished, test } from 'vitest';
import { worldForTest } from '../support/fixtures.js';
import { COPPICE, gate, until } from '../support/world.js';

/** Runs a long-lived `coppice` command, whose output grows on the returned object. */
function follow(world, ...args) {
  const child = spawn(process.execPath, [COPPICE, ...args], { cwd: world.workspace, env: world.env });
  const run = { child, output: '', exited: once(child, 'exit') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (run.output += data));
  onTestFinished(() => child.kill() && run.exited);
  return run;
}

function inTerminal(world, ...args) {
  const terminal = spawnInTerminal(process.execPath, [COPPICE, ...args], {
    env: world.env,
    cols: 100,
    rows: 30,
    name: 'xterm',
  });
  const run = { terminal, output: '', exited: new Promise((resolve) => terminal.onExit(resolve)) };
  terminal.onData((data) => (run.output += data));
  onTestFinished(() => terminal.kill());
  return run;
}

test('with no login, starting falls back to a demo that the printed commands work on', async () => {
  const world = await worldForTest({ frameworkEnv: {} });
  world.env = { ...world.env, COPPICE_HOME: undefined, TMPDIR: world.root };
  const demo = follow(world, 'start', '--or-demo');
  await until(() => demo.output.includes('coppice send notes'), 50_000);
  expect(demo.output).toContain('No agent CLI is logged in');
  expect(demo.output).toMatch(/SIGKILL.*exited.*starting.*busy.*idle.*told that I was cut off/s);

  expect((await world.cli('send', 'notes', 'Hello')).stdout).toContain(
    'through Claude Code: you said "Hello"',
  );
  await world.cli('send', 'notes', '/route codex-cli');
  expect((await world.cli('send', 'notes', 'Still there?')).stdout).toMatch(
    /through Codex.*began with "Hello"/,
  );
  expect((await world.cli('tree')).stdout).toMatch(
    /root +rest_for_one.*topic:notes.*session +live\.idle.*http/s,
  );

  const [{ pid }] = JSON.parse((await world.cli('status', '--json')).stdout).sessions;
  const [, home] = /COPPICE_HOME=(\S+)/.exec(demo.output);
  demo.child.kill('SIGINT');
  expect(await demo.exited).toEqual([0, null]);
  expect([home, `/proc/${pid}/cwd`, join(world.user, '.coppice')].filter(existsSync)).toEqual([]);
});

test.each([
  [
    'a gateway token',
    'claude-code',
    'Claude Code',
    { ANTHROPIC_AUTH_TOKEN: 'made-up', CLAUDE_CODE_OAUTH_TOKEN: undefined },
  ],
  ['a custom provider', 'codex-cli', 'Codex', {}],
])('%s counts as logged in, with the CLI found in an asdf shim', async (_, framework, title, env) => {
  const world = await worldForTest(({ sandbox }) => ({
    frameworkBinaryPaths: Object.fromEntries(
      Object.entries(sandbox.frameworkBinaryPaths).filter(([name]) => name !== framework),
    ),
    frameworkEnv: { [framework]: { ...sandbox.frameworkEnv[framework], ...env } },
  }));
  const shims = join(world.user, '.asdf/shims');
  mkdirSync(shims, { recursive: true });
  symlinkSync(world.sandbox.frameworkBinaryPaths[framework], join(shims, framework.split('-')[0]));
  const started = follow(world, 'start', '--or-demo');
  await until(() => started.output.includes('send notes'));
  expect(started.output).toContain(`running ${title} on your own login`);
  expect((await world.cli('send', 't', 'hello')).stdout).toBe('echo: hello\n');
});

test('send, messages, events, attach and stop work on a running daemon', async () => {
  const world = await (await worldForTest()).start();
  const events = follow(world, 'events', 'turn.*.ended', '--json');
  expect(await world.cli('send', 't', '- item')).toEqual({ stdout: 'echo: - item\n', stderr: '', code: 0 });
  const piped = execFileSync(process.execPath, [COPPICE, 'send', 't', '-', '--no-wait'], {
    env: world.env,
    input: '/help',
  });
  expect((await world.ended('t', String(piped).trim())).text).toBe('/help');
  expect((await world.cli('messages', 't')).stdout).toContain('> - item\necho: - item');
  await expect.poll(() => events.output).toContain('"subject":"turn.1.ended"');

  expect((await world.cli('topics')).stdout).toMatch(/^t +idle +claude-code +0$/m);
  expect((await world.cli('send', 't', '--version')).stdout).toBe('echo: --version\n');
  expect((await world.cli('allow', 'nope')).stderr).toContain('`coppice approvals` lists');
  const inUtf16 = { env: world.env, input: Buffer.from('\uFEFFhi', 'utf16le'), stdio: 'pipe' };
  expect(() => execFileSync(process.execPath, [COPPICE, 'send', 't', '-'], inUtf16)).toThrow('not UTF-8');

  const released = gate();
  world.when('slow', () => released.then(() => ({ text: 'at last' })));
  const waiting = inTerminal(world, 'send', 't', 'slow');
  await expect.poll(() => waiting.output).toMatch(/claude-code is busy… \d+ s/);
  released.open();
  await expect.poll(() => waiting.output).toContain(' s\r\x1b[Kat last');

  const mend = world.when('fail', { error: 'overloaded' });
  expect(await world.cli('send', 't', 'fail')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('(server)'),
  });
  mend();

  world.when('colour', { text: 'a\x1b]0;title\x07b' });
  const shown = inTerminal(world, 'send', 't', 'colour');
  await expect.poll(() => shown.output).toContain('a\\x1b]0;title\\x07b');

  const attached = inTerminal(world, 'attach', 't');
  await until(() => attached.output.includes('colour'));
  attached.terminal.write('my draft');
  await until(() => attached.output.includes('draft'));
  const held = await world.post('t', 'from afar');
  await world.session('t', 'waiting');
  attached.terminal.write('\r');
  expect((await world.ended('t', held)).reply).toBe('echo: from afar');
  expect(await world.messages('t')).toContainEqual(
    expect.objectContaining({ text: 'my draft', reply: 'echo: my draft' }),
  );
  attached.terminal.write('\x02d');
  expect((await attached.exited).exitCode).toBe(0);

  expect((await world.cli('stop')).code).toBe(0);
  expect(await world.exited).toEqual([0, null]);
  expect(await world.terminal.list()).toHaveLength(1);
  expect((await world.cli('stop', '--all')).code).toBe(0);
  expect(await world.terminal.list()).toEqual([]);
  expect(await world.cli('send', 't', 'hello')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('coppice start'),
  });
  expect(
    world.log
      .split('\n')
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line).msg),
  ).toContain('session.1.idle');
});

describe('starting is refused by its cause, with no stack trace', () => {
  const refusal = async (world) => {
    const { code, stderr } = await world.cli('start');
    expect(code).toBe(1);
    expect(stderr).not.toMatch(/\bat .*\.js:\d/);
    return stderr;
  };

  test('for a bad config', async () => {
    const world = await worldForTest();
    for (const [config, cause] of [
      ['{\n"http": {"port": }', /not valid JSON.*line 2/],
      ['{"http": {"prot": 1}, "permissions": "all"}', /permissions: .*unknown key "http\.prot"/],
      ['{"workspace": "..", "http": {"port": 0}}', /holds coppice's home/],
    ]) {
      writeFileSync(join(world.home, 'config.json'), config);
      expect(await refusal(world)).toMatch(cause);
    }
  });

  test('for a bad variable', async () => {
    const world = await worldForTest();
    const { env } = world;
    world.env = { ...env, COPPICE_LOG_LEVEL: 'loud' };
    expect(await refusal(world)).toMatch(/COPPICE_LOG_LEVEL: use one of .*debug/);
    world.env = { ...env, COPPICE_HOME: join(world.home, 'config.json') };
    expect(await refusal(world)).toMatch(/config\.json cannot be coppice's home.*COPPICE_HOME/);
  });

  test('for a native module that does not load', async () => {
    const world = await worldForTest({}, { NODE_OPTIONS: '--no-addons' });
    expect(await refusal(world)).toMatch(/not built for Node.*npm rebuild/);
  });

  test('for a port in use', async () => {
    const world = await worldForTest(({ model }) => ({ http: { port: Number(new URL(model.url).port) } }));
    expect(await refusal(world)).toMatch(/Port \d+ is in use.*http\.port/);
  });

  test('for a second daemon on the same home', async () => {
    const world = await (await worldForTest()).start();
    expect(await refusal(world)).toContain(`(pid ${world.address.pid}) is already running`);
    expect(await world.get('/health')).toEqual({ status: 'ok' });
  });
});
