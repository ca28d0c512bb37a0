import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { FRAMEWORKS, until, World } from '../support/world.js';

const touch = (name) => ({ shell: `touch ${name}`, escalate: true });

describe.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  const made = (name) => existsSync(join(world.workspace, name));
  const answer = ({ id }, body) => world.http(`/approvals/${id}`, body);
  /** Has the model make one tool call, and returns the turn's id. */
  const attempt = (call) => {
    const text = `call ${world.requests.length}.`;
    world.when(text, call);
    return world.post('t', text);
  };

  describe('under "ask"', () => {
    beforeAll(async () => {
      world = await World.start({ framework });
    });
    afterAll(() => world.close());

    test('a risky call waits for a person, and no chat text answers it [interactive-prompt-observer, tool-access]', async () => {
      const turn = await attempt(touch('a.txt'));
      const approval = await world.approval('t');
      expect(approval).toMatchObject({ tool: 'Bash', summary: 'touch a.txt' });
      await world.session('t', 'waiting');
      const later = await world.post('t', '1');
      expect((await world.cli('approvals')).stdout).toContain(`coppice allow ${approval.id}`);
      expect(made('a.txt')).toBe(false);
      expect((await world.messages('t')).map(({ status }) => status)).toEqual(['running', 'queued']);

      expect((await world.cli('allow', approval.id)).code).toBe(0);
      expect((await world.ended('t', turn)).status).toBe('answered');
      expect(made('a.txt')).toBe(true);
      expect((await world.ended('t', later)).reply).toBe('echo: 1');
      expect((await answer(approval, { decision: 'deny' })).status).toBe(409);
      expect((await answer({ id: 'unknown' }, { decision: 'allow' })).status).toBe(404);
    });

    test('a denied call does not run, and the agent is told', async () => {
      const turn = await attempt(touch('b.txt'));
      await world.cli('deny', (await world.approval('t')).id);
      expect((await world.ended('t', turn)).reply).toContain('denied');
      expect(made('b.txt')).toBe(false);
    });

    test('a request goes stale when its turn is interrupted', async () => {
      const turn = await attempt(touch('c.txt'));
      const approval = await world.approval('t');
      await world.say('t', '/interrupt');
      expect((await world.ended('t', turn)).status).toBe('interrupted');
      expect((await answer(approval, { decision: 'allow' })).status).toBe(409);
      expect((await world.say('t', 'next')).reply).toBe('echo: next');
      expect(made('c.txt')).toBe(false);
    });

    test('an edit in the workspace passes', async () => {
      await world.ended(
        't',
        await attempt({ write: { path: join(world.workspace, 'src/x.txt'), content: 'x\n' } }),
      );
      expect(readFileSync(join(world.workspace, 'src/x.txt'), 'utf8')).toBe('x\n');
    });

    test('an edit outside the workspace asks, even through a link', async () => {
      symlinkSync(world.user, join(world.workspace, 'link'));
      const turn = await attempt({ write: { path: join(world.workspace, 'link/out.txt'), content: 'x\n' } });
      const approval = await world.approval('t');
      expect(approval.summary).toContain('+x');
      await answer(approval, { decision: 'deny' });
      await world.ended('t', turn);
      expect(made('link/out.txt')).toBe(false);
    });

    test("coppice's home is denied without asking", async () => {
      const turn = await attempt({ write: { path: join(world.home, 'planted'), content: 'x\n' } });
      expect((await world.ended('t', turn)).reply).toMatch(/closed to agents|denied/);
      expect(existsSync(join(world.home, 'planted'))).toBe(false);
    });

    if (framework === 'claude-code')
      describe('what only Claude Code asks', () => {
        test('a question takes an answer in any words', async () => {
          const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
          const questions = [{ question: 'Which colour?', header: 'Colour', options, multiSelect: false }];
          const turn = await attempt({ tool: 'AskUserQuestion', input: { questions } });
          const approval = await world.approval('t');
          expect(approval.questions).toEqual([{ question: 'Which colour?', options: ['Red', 'Blue'] }]);
          await world.cli('allow', approval.id, 'Mauve');
          expect((await world.ended('t', turn)).reply).toContain('Mauve');
        });

        test('a plan waits for consent', async () => {
          const turn = await attempt(({ toolResults, body }) => {
            const path = new RegExp(`${world.user}/claude/plans/[\\w-]+\\.md`).exec(body)?.[0];
            const steps = [
              { tool: 'EnterPlanMode', input: {} },
              { write: { path, content: '1. Do it' } },
              { tool: 'ExitPlanMode', input: {} },
            ];
            return steps[toolResults.length] ?? { text: toolResults.at(-1) };
          });
          const approval = await world.approval('t');
          expect(approval).toMatchObject({ kind: 'plan', summary: '1. Do it' });
          await answer(approval, { decision: 'allow' });
          expect((await world.ended('t', turn)).reply).toMatch(/approved/i);
        });

        test('a request answered in the terminal is withdrawn', async () => {
          const turn = await attempt({ shell: 'touch d.txt; until [ -e go ]; do sleep 0.05; done' });
          await world.approval('t');
          const pane = await world.pane('t');
          await until(async () => {
            const { lines } = await world.terminal.look(pane);
            if (lines.join().includes('Do you want to proceed')) await world.terminal.press(pane, 'Enter');
            return made('d.txt');
          });
          await expect.poll(() => world.get('/approvals')).toEqual([]);
          mkdirSync(join(world.workspace, 'go'));
          expect((await world.ended('t', turn)).status).toBe('answered');
        });

        test("a message's exact copy can be read without asking", async () => {
          world.when('tabbed', ({ prompt, toolResults }) =>
            toolResults.length > 0
              ? { text: toolResults[0] }
              : { tool: 'Read', input: { file_path: /`(.+)`/.exec(prompt)[1] } },
          );
          expect((await world.say('t', 'tabbed\ttext')).reply).toContain('tabbed\ttext');
        });
      });

    test('"allow for this session" covers that command, in that conversation, across a restart', async () => {
      const call = { shell: 'echo x >> count', escalate: true };
      const isAsked = async (other, answers) => {
        const turn = await attempt(other);
        await answers(await world.approval('t'));
        await world.ended('t', turn);
      };
      const denies = (approval) => answer(approval, { decision: 'deny' });
      await isAsked(call, ({ id }) => world.cli('allow', id, '--session'));
      await world.kill();
      await world.start();
      await world.ended('t', await attempt(call));

      await isAsked(touch('other'), denies);
      await isAsked({ shell: 'false && git reset --hard' }, async (approval) => {
        expect((await answer(approval, { decision: 'allow', scope: 'session' })).status).toBe(400);
        await denies(approval);
      });
      await world.say('t', '/clear');
      await isAsked(call, denies);
      expect(readFileSync(join(world.workspace, 'count'), 'utf8')).toBe('x\nx\n');
    });

    test("an adviser's words reach the model where the CLI has the last word", async () => {
      const turn = await attempt({ shell: 'false && npm install no-such-one', escalate: true });
      await answer(await world.approval('t'), { decision: 'allow' });
      await world.ended('t', turn);
      expect(world.requests.at(-1).body).toContain('lockfile here names no-such-one');
    });
  });

  test('a request that nobody answers is denied when it expires', async () => {
    world = await World.start({ framework, approvalTimeoutMs: 300 });
    onTestFinished(() => world.close());
    expect((await world.ended('t', await attempt(touch('late.txt')))).reply).toContain('in time');
    expect(made('late.txt')).toBe(false);
  });

  test('under "read-only" nothing is written and nobody is asked [file-system-access]', async () => {
    world = await World.start({ framework, permissions: 'read-only' });
    onTestFinished(() => world.close());
    for (const call of [
      touch('x'),
      { shell: 'touch x' },
      { write: { path: join(world.workspace, 'x'), content: 'x\n' } },
    ]) {
      expect((await world.ended('t', await attempt(call))).status).toBe('answered');
    }
    expect(made('x')).toBe(false);
  });

  test('under "autonomous" commands run, but an edit to what runs code later still asks', async () => {
    world = await World.start({ framework, permissions: 'autonomous' });
    onTestFinished(() => world.close());
    await world.ended('t', await attempt({ shell: 'touch ran' }));
    expect(made('ran')).toBe(true);

    const turn = await attempt({ write: { path: join(world.workspace, '.mcp.json'), content: '{}\n' } });
    const approval = await world.approval('t');
    expect(made('.mcp.json')).toBe(false);
    await answer(approval, { decision: 'allow' });
    await world.ended('t', turn);
    expect(made('.mcp.json')).toBe(true);
  });
});
