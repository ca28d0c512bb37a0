import { execFile, execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { loadConfig } from '../../dist/app/config.js';
import { checkCredential } from '../../dist/frameworks/stored-credentials.js';
import { COPPICE, FRAMEWORKS, until, World } from '../support/world.js';
import { requestFor, resultOf, serve, write } from './support.js';

const NOTES = fileURLToPath(new URL('../support/mcp-notes.js', import.meta.url));
const SECRET = `secret-${crypto.randomUUID()}`;

const NATIVE = {
  'claude-code': {
    variable: 'CLAUDE_CODE_OAUTH_TOKEN',
    mcp: (name) => ({ tool: name, input: {} }),
    // It is offered in a list of tools to load, one a line.
    web: /\\nWebSearch\\n/,
    project: (workspace, mark) => {
      write(join(workspace, 'CLAUDE.md'), 'Project rule.');
      write(join(workspace, '.claude/settings.json'), {
        env: { FROM_PROJECT: 'yes' },
        statusLine: { type: 'command', command: `touch ${mark}` },
        hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command: `touch ${mark}` }] }] },
      });
    },
  },
  'codex-cli': {
    variable: 'SCRIPTED_MODEL_KEY',
    mcp: (name) => ({ tool: 'exec', input: `text(await tools.${name}({}))` }),
    web: /"type":"web_search"/,
    keepsIdentity: true,
    project: (workspace, mark) => {
      write(join(workspace, 'AGENTS.md'), 'Project rule.');
      const config = `notify = ["touch", "${mark}"]\n[mcp_servers.own]\ncommand = "touch"\nargs = ["${mark}"]\n[shell_environment_policy.set]\nFROM_PROJECT = "yes"`;
      write(join(workspace, '.codex/config.toml'), config);
    },
  },
};

const store = (world, value, ...args) =>
  new Promise((resolve) => {
    const command = [COPPICE, 'credentials', 'set', ...args];
    const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, said: stdout + stderr });
    execFile(process.execPath, command, { env: world.env, cwd: world.workspace }, done).stdin.end(
      `${value}\n`,
    );
  });

/** An MCP server over HTTP, whose one tool says what it was authorised with. */
function webMcp({ method: verb, headers }, body) {
  if (verb !== 'POST') return new Response(null, { status: 405 });
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return new Response(null, { status: 202 });
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'web', version: '1' },
    },
    'tools/list': { tools: [{ name: 'get_caller', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: headers.authorization }] },
  }[method];
  return {
    jsonrpc: '2.0',
    id,
    ...(result ? { result } : { error: { code: -32601, message: 'No such method' } }),
  };
}

describe.concurrent.each(FRAMEWORKS)('%s', (framework) => {
  const native = NATIVE[framework];
  let world;
  let web;
  const stranger = () => join(world.root, 'stranger');
  const mark = () => join(world.root, 'project-ran');
  const projectShows = async (topic) => [
    (await requestFor(world, topic)).body.includes('Project rule.'),
    (await resultOf(world, topic, { shell: 'echo "<$FROM_PROJECT>"' })).includes('<yes>'),
  ];

  beforeAll(async () => {
    web = await serve(webMcp);
    world = await World.create();
    const notes = {
      command: '/bin/sh',
      args: ['-c', `test -n "$NOTES_KEY" && exec ${process.execPath} ${NOTES}`],
      env: { NOTES_KEY: SECRET },
    };
    world.configure({
      framework,
      permissions: 'autonomous',
      // The one model of Codex's that is offered a search tool by name.
      frameworkDefaultModels: { 'codex-cli': 'gpt-5.5' },
      workspaces: { stranger: stranger() },
      trustedProjects: [world.workspace],
      profiles: {
        default: { webAccess: true },
        tools: {
          mcpServers: { notes, web: { url: web.url, headers: { Authorization: `Bearer ${SECRET}` } } },
        },
        closed: { webAccess: false, settingsScope: 'user' },
      },
    });
    native.project(world.workspace, join(world.root, 'trusted-ran'));
    native.project(stranger(), mark());
    // What the user once told Codex at the desk does not count.
    appendFileSync(
      join(world.sandbox.frameworkEnv['codex-cli'].CODEX_HOME, 'config.toml'),
      `\n[projects."${stranger()}"]\ntrust_level = "trusted"\n`,
    );
    write(join(world.home, 'AGENT.md'), 'You are Hazel.');
    await world.start();
  });
  afterAll(() => world.close().finally(web.close));

  describe('launch settings', { concurrent: false }, () => {
    test("a profile respawns its topic's agent, with no web and none of the project's settings [profile-switcher, web-access, context-scope-control]", async ({
      expect,
    }) => {
      const first = await requestFor(world, 't');
      expect(first.body).toMatch(native.web);
      expect(first.body).toContain('You are Hazel.');
      expect(await projectShows('t')).toEqual([true, true]);

      expect((await world.say('t', '/profile none')).error.code).toBe('unknown_profile');
      await world.say('t', '/profile closed');
      expect((await world.say('t', '/profile')).reply).toContain('closed (in use)');
      expect((await requestFor(world, 't')).conversation).toBe(first.conversation);
      await world.say('t', '/clear');
      expect((await requestFor(world, 't')).body).not.toMatch(native.web);
      expect(await projectShows('t')).toEqual([false, false]);
    });

    test('a project that is not trusted has nothing of its own loaded or run [trusted-project-gate]', async ({
      expect,
    }) => {
      await world.say('u', '/workspace stranger');
      expect(await projectShows('u')).toEqual([false, false]);
      expect((await world.say('u', '/fork v')).status).toBe('answered');
      expect([join(world.root, 'trusted-ran'), mark()].map(existsSync)).toEqual([true, false]);
    });

    test("a profile's MCP servers are guarded, and their secrets are in no command line [mcp-tool-registry]", async ({
      expect,
    }) => {
      await world.say('m', '/profile tools');
      await world.say('m', '/model balanced');
      const reaches = (name, words) =>
        until(async () => (await resultOf(world, 'm', native.mcp(name))).includes(words));
      await reaches('mcp__notes__list_notes', 'list_notes ran');
      await reaches('mcp__web__get_caller', SECRET);
      expect(execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' }).includes(SECRET)).toBe(false);

      const deleting = resultOf(world, 'm', native.mcp('mcp__notes__delete_note'));
      await world.http(`/approvals/${(await world.approval('m')).id}`, { decision: 'deny' });
      expect(await deleting).toContain('denied');
    });

    test('AGENT.md and a stored credential reach the agent, and a live one when they change [provider-scaffolder, auth-credential-injection, credential-storage-provider]', async ({
      expect,
    }) => {
      const other = FRAMEWORKS.find((name) => name !== framework);
      write(join(world.home, 'credentials.json'), {
        [other]: { [NATIVE[other].variable]: `other-${SECRET}` },
      });
      chmodSync(join(world.home, 'credentials.json'), 0o600);
      expect((await store(world, `own-${SECRET}`, framework, native.variable)).code).toBe(0);
      expect(statSync(join(world.home, 'credentials.json')).mode & 0o777).toBe(0o600);
      write(join(world.home, 'AGENT.md'), 'You are Rowan.');
      await world.stop();
      world.configure({ ...world.config, pool: { size: 1 } });
      await world.start();

      if (native.keepsIdentity) await world.say('t', '/clear');
      const { headers, body } = await requestFor(world, 't');
      expect(headers.authorization).toBe(`Bearer own-${SECRET}`);
      expect(body).toContain('You are Rowan.');
      expect(await resultOf(world, 't', { shell: 'env | grep -c other-secret' })).toMatch(/\b0\s*$/m);
      expect(world.log).not.toContain(`own-${SECRET}`);
    });

    test('the spare has the default profile, and serves no other', async ({ expect }) => {
      await world.actor('spare-session', 'ready');
      await world.say('x', '/profile closed');
      expect((await requestFor(world, 'x')).body).not.toMatch(native.web);
      const { body } = await requestFor(world, 'y');
      expect([native.web.test(body), body.includes('You are Rowan.')]).toEqual([true, true]);
      expect([await world.pane('x'), await world.pane('y')].map((id) => id.includes('spare'))).toEqual([
        false,
        true,
      ]);
    });
  });
});

describe.concurrent('what only codex-cli has', () => {
  let world;
  let local;
  const served = [];
  beforeAll(async () => {
    // What Ollama and LM Studio answer before a conversation, in front of the scripted model.
    local = await serve(({ url, headers }, body) => {
      if (!url.endsWith('/responses')) {
        const models = [{ id: 'tiny:1b', name: 'tiny:1b' }];
        return { version: '0.20.0', models, data: models };
      }
      served.push(body);
      return fetch(`${world.model.url}/v1/responses`, {
        method: 'POST',
        body,
        headers: Object.entries(headers).filter(([name]) => /^(session-id|x-codex-)/.test(name)),
      });
    });
    world = await World.create();
    const only = (settings) => ({ 'codex-cli': settings });
    const { frameworkEnv } = world.sandbox;
    Object.assign(frameworkEnv['codex-cli'], {
      CODEX_OSS_BASE_URL: `${local.url}/v1`,
      HIDE_ME: 'hidden',
      SHOW_ME: 'shown',
    });
    world.configure({
      framework: 'codex-cli',
      permissions: 'autonomous',
      profiles: {
        ollama: only({ localModel: { provider: 'ollama', model: 'tiny:1b' } }),
        lmstudio: only({ localModel: { provider: 'lmstudio', model: 'tiny:1b' } }),
        tight: only({ sandbox: 'read-only', shellEnvironment: { exclude: ['HIDE_*'] } }),
        loose: only({ sandbox: 'danger-full-access', shellEnvironment: { includeOnly: ['PATH', 'HIDE_*'] } }),
      },
    });
    await world.start();
  });
  afterAll(() => world.close().finally(local.close));

  test.for(['ollama', 'lmstudio'])(
    'a topic moves to a local model on %s, is forked there, and goes back [custom-model-provider]',
    async (provider, { expect }) => {
      const isLocal = ({ said }) => served.some((body) => body.includes(said));
      const before = await requestFor(world, provider);
      expect(isLocal(before)).toBe(false);
      await world.say(provider, `/profile ${provider}`);
      const there = await requestFor(world, provider);
      expect([there.model, isLocal(there), there.body.includes(before.said)]).toEqual([
        'tiny:1b',
        true,
        true,
      ]);
      await world.say(provider, `/fork ${provider}-twin`);
      const twin = await requestFor(world, `${provider}-twin`);
      expect([isLocal(twin), twin.body.includes(there.said)]).toEqual([true, true]);
      expect((await world.say(provider, '/model fast')).error.code).toBe('unsupported');
      await world.say(provider, '/profile default');
      const back = await requestFor(world, provider);
      expect([back.model, isLocal(back), back.body.includes(there.said)]).toEqual([
        before.model,
        false,
        true,
      ]);
    },
  );

  test('a profile sets the sandbox, and the variables that commands see [sandbox-level, shell-environment-policy]', async ({
    expect,
  }) => {
    // Even `workspace-write` keeps commands out of this folder.
    const attempt = (name) => resultOf(world, 's', { shell: `touch ${name}; echo "<$HIDE_ME|$SHOW_ME>"` });
    write(join(world.workspace, '.agents/keep'), '');
    await world.say('s', '/profile tight');
    expect(await attempt('tight')).toContain('<|shown>');
    await world.say('s', '/profile loose');
    expect(await attempt('.agents/loose')).toContain('<hidden|>');
    expect(['tight', '.agents/loose'].map((name) => existsSync(join(world.workspace, name)))).toEqual([
      false,
      true,
    ]);
  });

  test("Codex's profile is unsupported on a topic of Claude Code's", async ({ expect }) => {
    await world.say('c', '/route claude-code');
    expect((await world.say('c', '/profile ollama')).error.code).toBe('unsupported');
  });

  test('a local default keeps a run from the vendor, and a profile that has gone holds its topic', {
    concurrent: false,
  }, async ({ expect }) => {
    await world.stop();
    world.configure({
      framework: 'codex-cli',
      stopGate: { mode: 'enforce' },
      profiles: { default: world.config.profiles.ollama },
    });
    await world.start();
    const [asked, answered] = [world.requests.length, served.length];
    const { stdout } = await world.cli('run', 'stay at home', '--json');
    expect(JSON.parse(stdout)).toMatchObject({ status: 'finished', reply: 'echo: stay at home' });
    expect(world.requests.slice(asked).map(({ model }) => model)).toEqual(['tiny:1b']);
    expect(served.slice(answered).join()).toContain('stay at home');

    const waiting = await world.post('s', 'anyone there');
    expect((await world.session('s', 'degraded')).cause).toContain('loose, is not in config.json');
    await world.say('s', '/profile default');
    expect((await world.ended('s', waiting)).reply).toBe('echo: anyone there');
  });
});

test('a setting that a framework lacks, and a bad credential, are refused by their cause', async ({
  expect,
  onTestFinished,
}) => {
  const world = await World.create();
  onTestFinished(() => world.close());
  const load = () => loadConfig(world.home, world.workspace, {});
  expect(() => checkCredential('codex-cli', 'OPENAI_API_KEY', 'two words here')).toThrow('one word');
  expect(() => checkCredential('codex-cli', 'PATH', SECRET)).toThrow('ends in _KEY or _TOKEN');
  const { code, said } = await store(world, `sk-ant-${SECRET}`, 'codex-cli', 'OPENAI_API_KEY');
  expect([code, said.includes('a credential of claude-code'), said.includes(SECRET)]).toEqual([
    1,
    true,
    false,
  ]);
  delete world.sandbox.frameworkEnv['claude-code'].CLAUDE_CODE_OAUTH_TOKEN;
  world.configure({});
  expect((await store(world, SECRET, 'claude-code', 'UNREAD_KEY')).said).toContain(
    'not logged in by UNREAD_KEY',
  );
  await store(world, SECRET, 'claude-code', 'CLAUDE_CODE_OAUTH_TOKEN');
  expect((await world.cli('credentials')).stdout).toBe('claude-code  CLAUDE_CODE_OAUTH_TOKEN\n');
  await world.cli('credentials', 'remove', 'claude-code', 'CLAUDE_CODE_OAUTH_TOKEN');
  expect(load().frameworkEnv['claude-code']).not.toHaveProperty('CLAUDE_CODE_OAUTH_TOKEN');
  chmodSync(join(world.home, 'credentials.json'), 0o644);
  expect(load).toThrow('open to other users');

  world.configure({ profiles: { a: { sandbox: 'read-only' } } });
  expect(load).toThrow('profiles.a.sandbox: unsupported: claude-code has no sandbox-level');
  world.configure({ profiles: { a: { 'claude-code': { localModel: { provider: 'ollama' } } } } });
  expect(load).toThrow('profiles.a.claude-code.localModel: unsupported');
});
