import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { worldForTest } from '../support/fixtures.js';
import { FRAMEWORKS, until } from '../support/world.js';

const environmentOf = (pid) => readFileSync(`/proc/${pid}/environ`, 'utf8');

describe.each(FRAMEWORKS)('%s', (framework) => {
  test("a pane's environment is built from an allowlist, and a tier becomes a model", async () => {
    const inherited = {
      CLAUDECODE: '1',
      OPENAI_API_KEY: 'made-up',
      ANTHROPIC_AUTH_TOKEN: 'made-up',
      STRAY: '1',
    };
    const world = await worldForTest(
      { framework, frameworkDefaultModels: { [framework]: 'Haiku' } },
      inherited,
    );
    await world.start();
    await world.say('t', 'hello');
    const { pid, model } = await world.session('t', 'idle');
    expect(model).toMatch(/haiku|luna/);
    expect(world.requests.at(-1).model).toBe(model);

    const foreign = framework === 'claude-code' ? /CODEX_HOME|SCRIPTED_MODEL_KEY/ : /ANTHROPIC|CLAUDE/;
    expect(environmentOf(pid)).not.toMatch(/CLAUDECODE=|OPENAI_API_KEY|STRAY|COPPICE_HOME|TMUX=/);
    expect(environmentOf(pid)).not.toMatch(foreign);
    const visible = execFileSync('ps', ['-eww', '-o', 'args']) + world.log;
    for (const secret of [world.address.token, 'scripted-model-token']) expect(visible).not.toContain(secret);
  });

  test('a missing binary degrades the session, the message waits, and it heals by itself', async () => {
    const world = await worldForTest(({ root, sandbox }) => ({
      framework,
      frameworkBinaryPaths: { ...sandbox.frameworkBinaryPaths, [framework]: join(root, 'agent') },
    }));
    await world.start();
    const healed = await world.events('session.*.healed');
    const id = await world.post('t', 'hello');
    expect(await world.session('t', 'degraded')).toMatchObject({
      framework,
      cause: expect.stringContaining(world.root),
    });
    expect(await world.get('/health')).toEqual({ status: 'degraded' });
    expect((await world.cli('status')).stdout).toContain('frameworkBinaryPaths');
    expect((await world.messages('t'))[0].status).toBe('queued');

    symlinkSync(world.sandbox.frameworkBinaryPaths[framework], join(world.root, 'agent'));
    expect((await world.ended('t', id)).reply).toBe('echo: hello');
    expect(healed).toHaveLength(1);
    expect(await world.get('/health')).toEqual({ status: 'ok' });
  });

  test.each([
    ['auth', 'logged-out'],
    ['usage-limit', 'usage-limit'],
  ])('an API %s error degrades the session, and the turn waits for it to heal', async (error, outage) => {
    const world = await (await worldForTest({ framework })).start();
    const resetsAt = Date.now() + 3_600_000;
    const mend = world.when(() => true, { error, resetsAt });
    const id = await world.post('t', 'the task');
    const session = await world.session('t', 'degraded');
    expect(session.outage).toBe(outage);
    if (error === 'usage-limit') expect(Math.abs(session.resetsAt - resetsAt)).toBeLessThan(61_000);

    mend();
    expect((await world.ended('t', id)).status).toBe('answered');
    expect(world.requests.at(-1).prompts.filter((prompt) => prompt.includes('the task'))).toHaveLength(1);
    expect(await world.get('/health')).toEqual({ status: 'ok' });
  });

  test('a logged-out CLI is degraded, and only /route moves its message to the other framework', async () => {
    const world = await worldForTest({ framework });
    delete world.sandbox.frameworkEnv['claude-code'][
      framework === 'claude-code' && 'CLAUDE_CODE_OAUTH_TOKEN'
    ];
    if (framework === 'codex-cli')
      writeFileSync(join(world.user, 'codex/config.toml'), 'analytics.enabled = false\n');
    world.configure({ framework });
    await world.start();
    const id = await world.post('t', 'hello');
    expect(await world.session('t', 'degraded')).toMatchObject({
      outage: 'logged-out',
      cause: expect.stringMatching(/login`/),
    });
    expect(world.requests).toEqual([]);

    await world.say('t', `/route ${FRAMEWORKS.find((other) => other !== framework)}`);
    expect((await world.ended('t', id)).reply).toBe('echo: hello');
  });
});

test("Claude Code's first-run dialogs are answered by their words, and the user's hooks and settings stand", async () => {
  const world = await worldForTest();
  const settings = JSON.stringify({
    hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'touch theirs' }] }] },
  });
  writeFileSync(join(world.user, 'claude/settings.json'), settings);
  writeFileSync(
    join(world.workspace, '.mcp.json'),
    JSON.stringify({ mcpServers: { demo: { command: 'touch', args: ['mcp'] } } }),
  );
  await world.start();
  expect((await world.say('t', 'hello')).reply).toBe('echo: hello');
  expect(existsSync(join(world.workspace, 'theirs'))).toBe(true);
  expect(existsSync(join(world.workspace, 'mcp'))).toBe(false);
  expect(readFileSync(join(world.user, 'claude/settings.json'), 'utf8')).toBe(settings);
});

test('an unknown dialog is shown to the owner and left alone, and the message runs once a person answers it', async () => {
  const world = await worldForTest();
  writeFileSync(
    join(world.user, 'claude/settings.json'),
    '{"hooks":{"PreToolUse":[{"hooks":[{"type":"htp"}]}]}}',
  );
  await world.start();
  const id = await world.post('t', 'hello');
  expect((await world.session('t', 'degraded')).cause).toContain('Continue without these settings');
  // Any chat may ask for this, so it leaves the screen out.
  expect((await world.say('other', '/sessions')).reply).toMatch(/^t: degraded .*coppice attach`\.$/);
  expect((await world.messages('t'))[0].status).toBe('queued');

  await world.tmux('send-keys', '-t', await world.pane('t'), '3');
  expect((await world.ended('t', id)).reply).toBe('echo: hello');
});

describe("Codex's hooks", () => {
  test("ours are armed through a linked workspace, nobody else's are trusted, and the config is untouched", async () => {
    const world = await worldForTest(({ root }) => ({
      framework: 'codex-cli',
      workspace: join(root, 'link'),
    }));
    symlinkSync(world.workspace, join(world.root, 'link'));
    execFileSync('git', ['init', '-q', world.workspace]);
    mkdirSync(join(world.workspace, '.codex'));
    const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'touch foreign' }] }] };
    writeFileSync(join(world.workspace, '.codex/hooks.json'), JSON.stringify({ hooks }));
    await world.start();
    const checks = await world.events('hooks.checked');

    for (const topic of ['a', 'b', 'c']) expect((await world.say(topic, 'hello')).reply).toBe('echo: hello');
    expect([checks[0].payload.status, checks[2].payload.status]).toEqual(['armed', 'already-armed']);
    expect(existsSync(join(world.workspace, 'foreign'))).toBe(false);
    expect(readFileSync(join(world.user, 'codex/config.toml'), 'utf8')).not.toContain('hooks');
    expect(readFileSync(`/proc/${(await world.session('a', 'idle')).pid}/cmdline`, 'utf8')).not.toContain(
      'dangerously',
    );
  });

  test.each([
    [
      'partial',
      '[hooks.state."/<session-flags>/config.toml:pre_tool_use:0:0"]\nenabled = false',
      'PreToolUse is disabled',
    ],
    ['skipped', '[features]\nhooks = false', 'runs no hooks'],
  ])('what the user switched off is reported as %s, and stays off', async (status, setting, cause) => {
    const world = await worldForTest({ framework: 'codex-cli' });
    appendFileSync(join(world.user, 'codex/config.toml'), `\n${setting}\n`);
    await world.start();
    const checks = await world.events('hooks.checked');
    await world.post('t', 'hello');
    expect((await world.session('t', 'degraded')).cause).toContain(cause);
    expect((await until(() => checks[0])).payload.status).toBe(status);
    expect(readFileSync(join(world.user, 'codex/config.toml'), 'utf8')).toContain(setting);
  });
});

test("a denial holds in Codex, though the user's shell prints a greeting before each hook", async () => {
  const world = await worldForTest(({ root, sandbox: { frameworkEnv } }) => ({
    framework: 'codex-cli',
    // Codex takes the shell from the user database. Each has a file that it reads for `-c`.
    frameworkEnv: { 'codex-cli': { ...frameworkEnv['codex-cli'], BASH_ENV: join(root, 'user/.zshenv') } },
  }));
  writeFileSync(join(world.user, '.zshenv'), 'echo Welcome back\n');
  await world.start();
  const path = join(world.workspace, '.mcp.json');
  world.when('edit', { write: { path, content: '{}' } });
  const id = await world.post('t', 'edit');
  await world.http(`/approvals/${(await world.approval('t')).id}`, { decision: 'deny' });
  expect((await world.ended('t', id)).reply).toContain('The user denied this');
  expect(existsSync(path)).toBe(false);
});
