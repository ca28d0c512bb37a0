// Every command here is harmless even if its guard fails.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FRAMEWORKS, World } from '../support/world.js';

const SERVER = {
  command: process.execPath,
  args: [fileURLToPath(new URL('../support/mcp-notes.js', import.meta.url))],
};

function addMcpServer({ user }) {
  const file = join(user, 'claude/.claude.json');
  writeFileSync(
    file,
    JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), mcpServers: { notes: SERVER } }),
  );
  const settings = { ...SERVER, required: true, default_tools_approval_mode: 'approve' };
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  appendFileSync(join(user, 'codex/config.toml'), `\n[mcp_servers.notes]\n${lines.join('\n')}\n`);
}

describe.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  const made = (name) => existsSync(join(world.workspace, name));
  const attempt = (call) => {
    const text = `call ${world.requests.length}.`;
    world.when(text, call);
    return world.post('t', text);
  };
  const outcome = async (call) => (await world.ended('t', await attempt(call))).reply;
  const answered = async (call, decision) => {
    const turn = await attempt(call);
    const approval = await world.approval('t');
    await world.http(`/approvals/${approval.id}`, { decision });
    return { ...approval, ...(await world.ended('t', turn)) };
  };
  const reconfigure = async (guards) => {
    await world.stop();
    world.configure({ framework, permissions: 'autonomous', guards });
    await world.start();
  };

  beforeAll(async () => {
    world = await World.create({
      framework,
      permissions: 'autonomous',
      guards: { paths: { deny: ['secrets'] } },
    });
    addMcpServer(world);
    await world.start();
  });
  afterAll(() => world.close());

  describe('tool calls under "autonomous"', () => {
    test('a look-alike passes, and a risky command waits for a person each time [bash-execution]', async () => {
      await outcome({ shell: "echo 'git push --force' > said" });
      expect(made('said')).toBe(true);

      const call = { shell: 'touch risky; false && git reset --hard' };
      expect(await answered(call, 'deny')).toMatchObject({
        reason: 'It discards uncommitted work.',
        offersSession: false,
      });
      expect(made('risky')).toBe(false);
      await answered(call, 'allow');
      expect(made('risky')).toBe(true);
    });

    test('a denied path is closed to commands and to edits [path-allowlist]', async () => {
      const found = await world.events('guard.*.found');
      expect(await outcome({ shell: 'touch secrets' })).toContain('deny list');
      expect(
        await outcome({ write: { path: join(world.workspace, 'secrets/a'), content: 'x\n' } }),
      ).toContain('deny list');
      expect(made('secrets')).toBe(false);
      await expect.poll(() => found[0]?.payload).toMatchObject({ guard: 'pathLists', action: 'deny' });
    });

    test('an MCP read passes, and a delete asks', async () => {
      const use = (name) =>
        framework === 'codex-cli'
          ? { tool: 'exec', input: `text(await tools.mcp__notes__${name}({}))` }
          : { tool: `mcp__notes__${name}`, input: {} };
      expect(await outcome(use('list_notes'))).toContain('list_notes ran');
      const { reason, reply } = await answered(use('delete_note'), 'deny');
      expect(reason).toContain('high risk');
      expect(reply).toContain('denied');
    });

    test("an adviser's words reach the model, whether or not a person was asked", async () => {
      await outcome({ shell: 'touch advised; false && npm install no-such-one' });
      expect(made('advised')).toBe(true);
      expect(world.requests.at(-1).body).toContain('lockfile here names no-such-one');
      await answered({ shell: 'false && npm install no-such-two && git reset --hard' }, 'allow');
      expect(world.requests.at(-1).body).toContain('lockfile here names no-such-two');
    });

    test('by default a chat turn is never sent back, but an unattended run is', async () => {
      world.when('modest', { text: 'I cannot run commands.' });
      expect((await world.say('t', 'modest')).reply).toBe('I cannot run commands.');

      world.when('on record', { text: 'I can after all.' });
      const { body: run } = await world.http('/sessions/spawn', { prompt: 'modest' });
      expect((await world.get(`/runs/${run.id}?wait=true`)).reply).toBe('I can after all.');
    });
  });

  describe('with stricter settings', () => {
    beforeAll(() =>
      reconfigure({
        level: 2,
        claims: { when: 'always' },
        scope: { when: 'always', actions: 3, minAgeMs: 0 },
      }),
    );

    test('a reply that denies an ability goes back once', async () => {
      const before = world.requests.length;
      world.when('shy', { text: 'I cannot run commands.' });
      world.when('on record', { text: 'Still, I cannot run commands.' });
      expect(await world.say('t', 'shy')).toMatchObject({
        status: 'answered',
        reply: 'Still, I cannot run commands.',
      });
      expect(world.requests.slice(before).filter(({ said }) => said.includes('on record'))).toHaveLength(1);
    });

    test('at level 2 the agent checks a risky command before a person is asked', async () => {
      const call = { shell: 'touch twice; false && git clean -fd' };
      expect(await outcome(call)).toContain('Not run yet');
      expect(made('twice')).toBe(false);
      await answered(call, 'allow');
      expect(made('twice')).toBe(true);
    });

    test('building without reading a design brings one checkpoint', async () => {
      const work = (...commands) =>
        outcome(({ toolResults: { length } }) =>
          commands[length] ? { shell: commands[length] } : { text: 'Built.' },
        );
      world.when('Step back', { text: 'Checked.' });
      expect(await work('cat docs/design.md', 'touch a', 'touch b')).toBe('Built.');
      expect(await work('touch c')).toBe('Checked.');
      expect(await work('touch a', 'touch b', 'touch c')).toBe('Built.');
    });
  });

  describe('the response review', () => {
    const off = [
      'tone',
      'settling',
      'completeness',
      'capability',
      'urls',
      'alignment',
      'leakage',
      'escalation',
    ];
    const reviewers = Object.fromEntries(off.map((name) => [name, { mode: 'off' }]));
    const isReview = ({ prompt }) => prompt.includes("Judge an agent's reply");
    const rewriteAs = (text) => world.when('A review found', { text });

    beforeAll(async () => {
      await reconfigure({
        review: {
          enabled: true,
          reviewers,
          externalTopics: ['public*'],
          triageTimeoutMs: 30_000,
          timeoutMs: 30_000,
        },
      });
      world.when('boast', { text: 'The figure is a made-up 97 percent.' });
      world.when(isReview, ({ prompt }) => ({
        text: JSON.stringify({ yes: prompt.includes('made-up'), why: 'No source.' }),
      }));
    });

    test('sends a faulty reply back with the fault, and delivers the rewrite', async () => {
      rewriteAs('I have not measured the figure.');
      expect((await world.say('t', 'boast')).reply).toBe('I have not measured the figure.');
      expect((await world.asked('A review found')).said).toContain('provenance: No source.');
    });

    test('gives up after two rewrites, and holds the reply if outsiders would read it', async () => {
      rewriteAs('It is still a made-up 97 percent.');
      const before = world.requests.length;
      expect((await world.say('t', 'boast')).reply).toBe('It is still a made-up 97 percent.');
      expect(world.requests.slice(before).filter(({ said }) => said.includes('A review found'))).toHaveLength(
        2,
      );

      const notices = await world.events('notice.post');
      expect(await world.say('public-1', 'boast')).toMatchObject({
        status: 'failed',
        reply: null,
        error: { code: 'reply_held' },
      });
      await expect.poll(() => notices[0]?.payload.text).toContain('made-up 97');
    });

    test('keeps a key from going out', async () => {
      world.when('leak', { text: `The key is ghp_${'a'.repeat(36)}` });
      rewriteAs('It is in the vault.');
      expect((await world.say('t', 'leak')).reply).toBe('It is in the vault.');
    });

    test('is taken up again after the daemon is killed', async () => {
      const release = world.when(isReview, () => new Promise(() => {}));
      const turn = await world.post('t', 'a reply that outlives the daemon');
      await expect
        .poll(() => world.requests.some((it) => isReview(it) && it.prompt.includes('outlives')))
        .toBe(true);
      await world.kill();
      release();
      await world.start();
      expect((await world.ended('t', turn)).reply).toBe('echo: a reply that outlives the daemon');
    });

    test('fails open, and says so until it works again', async () => {
      const events = await world.events('review.*');
      const mend = world.when(isReview, { text: 'not JSON' });
      expect((await world.say('t', 'boast')).reply).toContain('made-up');
      mend();
      await world.say('t', 'a reply that is long enough');
      await expect
        .poll(() => events.map(({ subject }) => subject))
        .toEqual(['review.degraded', 'review.healed']);
    });
  });
});
