import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FRAMEWORKS, gate, until, World } from '../support/world.js';

const never = () => new Promise(() => {});
const FILES = { 'claude-code': 'CLAUDE.md', 'codex-cli': 'AGENTS.md' };
const TOPICS = ['frozen', 'patient', 'tools', 'menu', 'memory'];

let world;

/** One daemon for the tests of a group, in which `<name>-<framework>` is a topic on that framework. */
function useWorld(sentinels) {
  beforeAll(async () => {
    const topics = TOPICS.flatMap((name) =>
      FRAMEWORKS.map((framework) => [`${name}-${framework}`, framework]),
    );
    world = await World.create({
      sentinels,
      permissions: 'autonomous',
      topicFrameworks: Object.fromEntries(topics),
    });
    for (const file of Object.values(FILES)) writeFileSync(join(world.workspace, file), 'Be brief.');
    await world.start();
  });
  afterAll(() => world.close());
}

const findings = async (topic, sentinel) =>
  (await world.get(`/topics/${topic}/findings`)).filter((it) => it.sentinel === sentinel).reverse();
const actions = async (topic, sentinel) => (await findings(topic, sentinel)).map(({ action }) => action);
const notices = async (topic) =>
  (await world.messages(topic)).filter(({ origin }) => origin === 'coppice').map(({ reply }) => reply);
const inConversation = (text) => (request) => request.prompts.some((prompt) => prompt.includes(text));
const isWatchdog =
  (command) =>
  ({ prompt }) =>
    prompt.includes('Is it stuck?') && prompt.includes(command);
const stuck = (reason) => ({ text: JSON.stringify({ stuck: true, reason }) });

describe('stall triage', () => {
  useWorld({ stall: { checkMs: 200, quietMs: 2500 } });

  describe.concurrent.each(FRAMEWORKS)('on %s', (framework) => {
    test('a model that is frozen from the start is interrupted, keeps its message, and is then restarted', async () => {
      const topic = `frozen-${framework}`;
      const text = `freeze ${framework}`;
      world.when(inConversation(text), ({ said }) =>
        said.includes('was restarted') ? { text: 'thawed' } : never(),
      );
      expect(await world.say(topic, text)).toMatchObject({ status: 'answered', reply: 'thawed' });

      expect((await actions(topic, 'stall')).slice(0, 2)).toEqual(['interrupt', 'restart']);
      const [, afterInterrupt] = world.requests.filter(inConversation(text));
      expect(afterInterrupt.said).not.toContain('was restarted');
      expect(afterInterrupt.prompts.join().split(text)).toHaveLength(2);
      expect(await notices(topic)).toEqual([
        expect.stringContaining('It was interrupted'),
        expect.stringContaining('It was restarted'),
      ]);
    });

    test('a tool outlasts the stall limit, and a freeze after it is interrupted, with the reason', async () => {
      const topic = `patient-${framework}`;
      const results = [];
      world.when(topic, ({ toolResults }) =>
        toolResults.length > 0 ? results.push(...toolResults) && never() : { shell: 'sleep 4; echo rested' },
      );
      const { reply } = await world.say(topic, topic);
      expect(results[0]).toContain('rested');
      expect(reply).toMatch(/^echo: You were cut off \(no progress.*its model has stopped answering/);
    });
  });
});

describe('the other sentinels', () => {
  useWorld({ watchdog: { checkMs: 200, quietMs: 600, graceMs: 300 }, promptGate: { checkMs: 150 } });

  describe.concurrent.each(FRAMEWORKS)('on %s', (framework) => {
    test('a stuck command is ended, and its agent goes on', async () => {
      const topic = `tools-${framework}`;
      world.when('hang', { shell: "trap '' INT; sleep 600; echo survived" });
      world.when(isWatchdog('sleep 600'), stuck('it waits for nothing'));
      const { reply } = await world.say(topic, 'hang');

      expect(reply).toMatch(/^tool: /);
      expect(reply).not.toContain('survived');
      expect((await findings(topic, 'watchdog'))[0]).toMatchObject({
        action: 'SIGINT',
        reason: expect.stringContaining('sleep 600'),
      });
      expect(await notices(topic)).toEqual([expect.stringContaining('it waits for nothing')]);
    });

    test('a dialog that no hook announced is relayed, and what the person answers is chosen', async () => {
      const topic = `menu-${framework}`;
      const release = gate();
      world.when(inConversation(topic), () => release.then(() => ({ text: 'thought' })));
      const id = await world.post(topic, topic);
      await world.asked(topic);
      const pane = await world.pane(topic);
      await world.terminal.submit(pane, '/model', 'by-hand');
      const answer = ({ id }, text) => world.http(`/approvals/${id}`, { decision: 'allow', answers: [text] });

      const first = await world.approval(topic);
      expect(first).toMatchObject({ kind: 'question', summary: expect.stringMatching(/^Select model/i) });
      await world.session(topic, 'waiting');
      await answer(first, 'whichever');
      const label = first.questions[0].options[1];
      await answer(await world.approval(topic), label);

      const chosen = await until(async () =>
        (await findings(topic, 'prompt-gate')).find((it) => it.action !== 'relay'),
      );
      expect(chosen).toMatchObject({ action: 'choose', reason: label });
      // A CLI may follow one menu with another.
      await until(async () => {
        const next = (await world.get('/approvals')).find((it) => it.topic === topic);
        if (next) await answer(next, '1');
        return (await world.terminal.look(pane)).lines.join().includes('esc to interrupt');
      });
      release.open();
      expect(await world.ended(topic, id)).toMatchObject({ status: 'answered', reply: 'thought' });
    });
  });

  test.concurrent.each(FRAMEWORKS)(
    'on %s, loaded instructions are recorded, and recalled after a compaction',
    async (framework) => {
      const topic = `memory-${framework}`;
      const file = join(world.workspace, FILES[framework]);
      await world.say(topic, 'hello');
      const loaded = await until(async () => (await findings(topic, 'instructions'))[0]);
      expect(loaded).toMatchObject({ action: 'loaded', reason: file });
      await world.say(topic, 'hello again');
      expect((await world.say(topic, '/compact')).status).toBe('answered');
      await world.say(topic, `where was ${framework}`);
      expect((await world.asked(`where was ${framework}`)).prompt).toContain(
        `The instructions in ${file} still hold.`,
      );
    },
  );

  test('a stuck command is found after the daemon was killed while it ran', async () => {
    const topics = FRAMEWORKS.map((framework) => `tools-${framework}`);
    world.when('once more', { shell: 'sleep 700; echo survived' });
    world.when(isWatchdog('sleep 700'), never);
    const ids = await Promise.all(topics.map((topic) => world.post(topic, 'once more')));
    await until(
      () => new Set(world.requests.filter(isWatchdog('sleep 700')).map(({ api }) => api)).size === 2,
    );
    await world.kill();
    world.when(isWatchdog('sleep 700'), stuck('it still waits'));
    await world.start();

    for (const [index, topic] of topics.entries()) {
      expect((await world.ended(topic, ids[index])).reply).toMatch(/^tool: /);
      expect((await findings(topic, 'watchdog')).at(-1).reason).toContain('it still waits');
    }
  });
});
