import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRunning } from '../../dist/terminal/processes.js';
import { FRAMEWORKS, gate, until, World } from '../support/world.js';

const never = () => new Promise(() => {});
const FILES = { 'claude-code': 'CLAUDE.md', 'codex-cli': 'AGENTS.md' };

describe.concurrent.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  beforeAll(async () => {
    world = await World.create({
      framework,
      permissions: 'autonomous',
      notices: { gatherMs: 50 },
      sentinels: {
        stall: { checkMs: 200, quietMs: 2500 },
        watchdog: { checkMs: 200, quietMs: 600, graceMs: 300 },
        promptGate: { checkMs: 150 },
      },
    });
    writeFileSync(join(world.workspace, FILES[framework]), 'Be brief.');
    await world.start();
  });
  afterAll(() => world.close());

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

  test('a model that is frozen from the start is interrupted, then restarted, and has the message once', async () => {
    world.when(inConversation('freeze twice'), ({ said }) =>
      said.includes('was restarted') ? { text: 'thawed' } : never(),
    );
    const turn = await world.say('frozen', 'freeze twice');

    expect(turn).toMatchObject({ status: 'answered', reply: 'thawed' });
    expect(await actions('frozen', 'stall')).toEqual(['interrupt', 'restart']);
    const asked = world.requests.filter(inConversation('freeze twice'));
    expect(
      asked
        .at(-1)
        .prompts.join()
        .match(/freeze twice/g),
    ).toHaveLength(1);
    expect(await notices('frozen')).toEqual([
      expect.stringContaining('It was interrupted'),
      expect.stringContaining('It was restarted'),
    ]);
  });

  test('an agent that freezes half way is told why it was interrupted, and carries on', async () => {
    world.when('freeze later', ({ toolResults }) => (toolResults.length > 0 ? never() : { shell: 'true' }));
    const { reply } = await world.say('halfway', 'freeze later');
    expect(reply).toMatch(/^echo: You were cut off \(no progress.*its model has stopped answering/);
    expect(await actions('halfway', 'stall')).toEqual(['interrupt']);
  });

  test('a quiet command outlasts the stall limit, and only one that is stuck is ended', async () => {
    world.when('wait a while', { shell: 'sleep 4; echo rested' });
    world.when(isWatchdog('sleep 4'), { text: '{"stuck": false, "reason": "a timer"}' });
    expect((await world.say('tools', 'wait a while')).reply).toContain('rested');

    world.when('hang', { shell: "trap '' INT; sleep 600; echo survived" });
    world.when(isWatchdog('sleep 600'), { text: '{"stuck": true, "reason": "it waits for nothing"}' });
    const { pid } = await world.session('tools', 'idle');
    const turn = await world.say('tools', 'hang');

    expect(turn.status).toBe('answered');
    expect(turn.reply).not.toContain('survived');
    expect(isRunning(pid)).toBe(true);
    const taken = await findings('tools', 'watchdog');
    expect(taken[0]).toMatchObject({ action: 'SIGINT', reason: expect.stringContaining('sleep 600') });
    expect(await notices('tools')).toEqual([expect.stringContaining('it waits for nothing')]);
    expect(await actions('tools', 'stall')).toEqual([]);
  });

  test('a dialog that no hook announced is relayed, and what the person answers is chosen', async () => {
    const release = gate();
    world.when('think', () => release.then(() => ({ text: 'thought' })));
    const id = await world.post('menu', 'think');
    await world.asked('think');
    await world.terminal.submit(await world.pane('menu'), '/model', 'by-hand');

    const first = await world.approval('menu');
    expect(first).toMatchObject({ kind: 'question', summary: expect.stringMatching(/^Select model/i) });
    await world.session('menu', 'waiting');
    await world.http(`/approvals/${first.id}`, { decision: 'allow', answers: ['whichever'] });
    const second = await world.approval('menu');
    const label = second.questions[0].options[1];
    await world.http(`/approvals/${second.id}`, { decision: 'allow', answers: [label] });

    const chosen = await until(async () => (await findings('menu', 'prompt-gate'))[2]);
    expect(chosen).toMatchObject({ action: 'choose', reason: label });
    // A CLI may follow one menu with another.
    await until(async () => {
      const next = (await world.get('/approvals')).find(({ topic }) => topic === 'menu');
      if (next) await world.http(`/approvals/${next.id}`, { decision: 'allow', answers: ['1'] });
      return (await world.terminal.look(await world.pane('menu'))).lines.join().includes('esc to interrupt');
    });
    release.open();
    world.when(inConversation('think'), { text: 'thought' });
    expect(await world.ended('menu', id)).toMatchObject({ status: 'answered', reply: 'thought' });
  });

  test('loaded instructions are recorded, and the agent is reminded of them after a compaction', async () => {
    const file = join(world.workspace, FILES[framework]);
    await world.say('memory', 'hello');
    expect(await until(async () => (await findings('memory', 'instructions'))[0])).toMatchObject({
      action: 'loaded',
      reason: file,
    });
    await world.say('memory', 'hello again');
    expect((await world.say('memory', '/compact')).status).toBe('answered');
    await world.say('memory', 'where were we');
    expect((await world.asked('where were we')).prompt).toContain(`The instructions in ${file} still hold.`);
  });

  test.sequential('a stuck command is found after the daemon was killed while it ran', async () => {
    world.when('hang on', { shell: 'sleep 700; echo survived' });
    const forget = world.when(isWatchdog('sleep 700'), never);
    const id = await world.post('tools', 'hang on');
    await until(() => world.requests.some(isWatchdog('sleep 700')));
    await world.kill();
    forget();
    world.when(isWatchdog('sleep 700'), { text: '{"stuck": true, "reason": "it still waits"}' });
    await world.start();

    const turn = await world.ended('tools', id);
    expect(turn).toMatchObject({ status: 'answered', reply: expect.stringMatching(/^tool: /) });
    expect((await findings('tools', 'watchdog')).at(-1).reason).toContain('it still waits');
  });
});
