import { describe, expect, test, vi } from 'vitest';
import { approvals } from '../../src/actors/approvals.js';
import { callTracker } from '../../src/actors/unattended/call-tracker.js';
import { promptGate } from '../../src/actors/unattended/prompt-gate.js';
import { stallSentinel } from '../../src/actors/unattended/stall.js';
import { watchdogSentinel } from '../../src/actors/unattended/watchdog.js';
import { readMenu } from '../../src/frameworks/menus.js';
import { capture, HOUR, MINUTE, pass, simulate } from './simulation.js';

const machine = vi.hoisted(() => ({ processes: [] }));
vi.mock('../../src/terminal/processes.js', async (original) => ({
  ...(await original()),
  listProcesses: async () => machine.processes,
}));
vi.mock('../../src/terminal/effort.js', () => ({
  effortOf: async (pids) =>
    machine.processes.map((it) => pids.includes(it.pid) && (it.effort?.() ?? it.startedAt)).join(),
}));

const AGENT = 100;
/** The prompt gate's looks would be most of a long simulation. */
const FEWER_LOOKS = { promptGate: { checkMs: 5 * MINUTE } };
const DIALOGS = { 'claude-code': 'dialog-permission', 'codex-cli': 'approval-command' };
const everything = (world) => world.heard(/^(sentinel|topic|notice)\./);
const actions = (world) => world.heard(/^sentinel\./).map(({ action }) => action);

/** A topic in the middle of a turn, whose screen has a clock that runs. */
async function working(framework, sentinels = {}) {
  const world = simulate({ sentinels }, (runtime) => [
    approvals(runtime),
    callTracker(runtime),
    ...[stallSentinel, watchdogSentinel, promptGate].map((spec) =>
      spec(runtime, runtime.store.topics.get(1)),
    ),
  ]);
  const { store, bus } = world.runtime;
  const topicId = store.topics.ensure('t').id;
  store.messages.add({
    topicId,
    kind: 'prompt',
    origin: 'sender',
    text: 'work',
    status: 'running',
    delivery: 'received',
  });
  store.db
    .prepare(
      "INSERT INTO sessions (topicId, framework, workspace, permissions, pane, agentPid) VALUES (?, ?, '/w', 'ask', 'p', ?)",
    )
    .run(topicId, framework, AGENT);
  const spawn = (pid, command, more) => {
    const argv = command.split(' ');
    machine.processes.push({
      pid,
      ppid: AGENT,
      pane: 'p',
      name: argv[0],
      argv,
      startedAt: Date.now(),
      ...more,
    });
  };
  machine.processes = [];
  spawn(AGENT, 'agent', { ppid: 1 });
  spawn(101, 'node tools.js');

  const screens = new Map();
  Object.assign(world, {
    spawn,
    shown: 'busy',
    extra: () => '',
    signals: [],
    screen() {
      if (!screens.has(world.shown)) screens.set(world.shown, capture(framework, world.shown));
      const screen = screens.get(world.shown);
      const clock = world.shown === 'busy' ? `${'✻✽·'[Date.now() % 3]} ${Date.now() / 1000}s` : '';
      return {
        ...screen,
        lines: screen.lines.with(0, clock).with(screen.cursor.y > 1 ? screen.cursor.y - 3 : 1, world.extra()),
      };
    },
    enter: (state) => bus.publish(`session.${topicId}.${state}`, { topicId, state }),
    hook: (type, call) => bus.publish(`agent.${topicId}.${type}`, { topicId, callId: 'call', ...call }),
    async command(summary, more) {
      world.hook('tool', { kind: 'shell', summary });
      await pass(50);
      spawn(200, summary, more);
    },
    endCommand() {
      machine.processes = machine.processes.filter(({ pid }) => pid !== 200);
      world.hook('tool_ended');
    },
  });
  vi.spyOn(process, 'kill').mockImplementation((pid, signal) => {
    world.signals.push(`${signal} ${pid}`);
    if (machine.processes.find((it) => it.pid === pid).diesOf === signal) world.endCommand();
  });
  await world.start();
  await pass(5000);
  world.enter('busy');
  world.hook('prompted');
  return world;
}

describe.each(Object.keys(DIALOGS))('%s', (framework) => {
  test('a day of healthy work raises no intervention', async () => {
    const world = await working(framework, FEWER_LOOKS);
    world.judge = () => ({ stuck: false, reason: 'it waits for a remote build' });
    const during = async (ms, begin, end) => {
      await begin();
      await pass(ms);
      end();
    };
    const resume = () => world.enter('busy');
    for (let shift = 0; shift < 3; shift++) {
      // A silent build, a long thought, a slow MCP call, a wait on purpose, an approval and a usage limit.
      await during(3 * HOUR, () => world.command('make', { effort: Date.now }), world.endCommand);
      world.extra = () => `↓ ${Date.now()} tokens`;
      await pass(HOUR / 2);
      world.extra = () => '';
      await during(
        50 * MINUTE,
        () => world.hook('tool', { kind: 'mcp' }),
        () => world.hook('tool_ended'),
      );
      await during(40 * MINUTE, () => world.command('gh run watch'), world.endCommand);
      await during(HOUR, () => world.enter('waiting'), resume);
      await during(2 * HOUR, () => world.enter('degraded'), resume);
    }
    expect([everything(world), world.signals, world.said('t')]).toEqual([[], [], []]);
    expect(world.asked.map(({ caller }) => caller)).toEqual(Array(6).fill('watchdog'));
  });

  test('a frozen model is interrupted, restarted three times, and then reported once', async () => {
    const world = await working(framework, FEWER_LOOKS);
    await pass(5 * MINUTE);
    expect(everything(world)).toEqual([]);
    await pass(HOUR);
    await world.stop();
    await world.start();
    await pass(2 * HOUR);

    expect(actions(world)).toEqual(['interrupt', 'restart', 'restart', 'restart', 'report']);
    expect(world.heard(/^topic\./).map(({ subject }) => subject.slice(8))).toEqual([
      'unstick',
      'restart',
      'restart',
      'restart',
    ]);
    expect(world.said('t')).toHaveLength(3);
    expect(world.said('t')[2]).toContain('3 restarts have not helped');
    expect(world.asked).toEqual([]);
  });

  test('a dialog is put once, with a reminder, and is never answered by a sentinel', async () => {
    const world = await working(framework);
    world.shown = DIALOGS[framework];
    await pass(9 * MINUTE);
    const [opened, ...others] = world.heard(/^approval\..*opened/);
    expect([opened.questions[0].options[0], others]).toEqual([expect.stringMatching(/^Yes/), []]);
    expect(world.said('t')).toEqual([expect.stringContaining('still waits')]);
    expect(world.heard(/unstick|restart|choose/)).toEqual([]);

    await pass(2 * MINUTE);
    expect(world.heard(/^approval\..*opened/)).toHaveLength(1);
    expect(world.heard(/unstick|restart|choose/)).toMatchObject([
      { reason: expect.stringContaining('nobody answered') },
    ]);
  });
});

test('an idle session has no timer', async () => {
  const world = await working('claude-code');
  await pass();
  expect(vi.getTimerCount()).toBe(3);
  world.enter('idle');
  await pass();
  expect(vi.getTimerCount()).toBe(0);
});

test('a dialog that is answered in the terminal is withdrawn', async () => {
  const world = await working('claude-code');
  world.shown = 'dialog-permission';
  await pass(MINUTE);
  world.shown = 'busy';
  await pass(MINUTE);
  expect(world.heard(/^approval\./).map(({ status }) => status)).toEqual(['open', 'withdrawn']);
});

test('work between two stalls starts the ladder again', async () => {
  const world = await working('claude-code');
  await pass(7 * MINUTE);
  world.hook('tool_ended');
  await pass(7 * MINUTE);
  expect(actions(world)).toEqual(['interrupt', 'interrupt']);
});

test.each([
  ['a fatal error', 'busy', 'FATAL ERROR: heap out of memory', undefined, 'restart'],
  ['a full context', 'busy', '2% context left', undefined, 'restart'],
  ['an idle box, by the model', 'idle', '', 'report', 'report'],
  ['an idle box, with no model', 'idle', '', undefined, 'interrupt'],
  ['error text, with no model', 'idle', 'API error', undefined, 'restart'],
])('triage of %s', async (_, shown, text, action, expected) => {
  const world = await working('claude-code');
  Object.assign(world, {
    shown,
    extra: () => text,
    judge: action && (() => ({ action, summary: 'so it seems' })),
  });
  await pass(7 * MINUTE);
  expect(actions(world)).toEqual([expected]);
});

test('a tool that never ends is reported once, and left', async () => {
  const world = await working('claude-code', FEWER_LOOKS);
  world.hook('tool', { kind: 'mcp' });
  await pass(4 * HOUR);
  expect(actions(world)).toEqual(['report']);
  expect(world.said('t')).toEqual([expect.stringContaining('a tool is still running')]);
});

test('a tool that was open before a restart is still no stall, until it ends', async () => {
  const world = await working('claude-code', FEWER_LOOKS);
  world.hook('tool', { kind: 'mcp' });
  await pass(MINUTE);
  await world.stop();
  await world.start();
  await pass(30 * MINUTE);
  expect(actions(world)).toEqual([]);
  world.hook('tool_ended');
  await pass(6 * MINUTE);
  expect(actions(world)).toEqual(['interrupt']);
});

describe('the watchdog', () => {
  const stuck = () => ({ stuck: true, reason: 'it waits for a password' });

  test.each([
    ['SIGINT', ['SIGINT']],
    ['SIGKILL', ['SIGINT', 'SIGTERM', 'SIGKILL']],
    ['nothing', ['SIGINT', 'SIGTERM', 'SIGKILL', 'restart']],
  ])('climbs no further than it must for a command that dies of %s', async (diesOf, expected) => {
    const world = await working('claude-code');
    world.judge = stuck;
    await world.command('ssh host', { diesOf });
    world.spawn(300, 'npx some-mcp-server');
    world.spawn(301, 'worker', { ppid: 101 });
    world.spawn(302, 'unmarked', { ppid: 200, pane: undefined });
    await pass(4.5 * MINUTE);

    expect(actions(world)).toEqual(expected);
    expect(world.signals).toEqual(expected.slice(0, 3).map((signal) => `${signal} 200`));
    const times = world.heard(/^sentinel\./).map(({ at }) => at);
    expect(times.map((at) => at - times[0])).toEqual([0, 15_000, 25_000, 30_000].slice(0, expected.length));
    expect(world.said('t')).toHaveLength(1);
  });

  test('gives way to an agent that runs the command a fourth time', async () => {
    const world = await working('claude-code');
    world.judge = stuck;
    for (let tries = 0; tries < 4; tries++) {
      await world.command('ssh host', { diesOf: 'SIGINT' });
      await pass(4.5 * MINUTE);
    }
    expect(world.signals).toHaveLength(3);
    expect(world.said('t').at(-1)).toContain('left running, as it has been ended 3 times');
  });

  test('only reports, once, when no model can judge', async () => {
    const world = await working('claude-code');
    await world.command('ssh host');
    await pass(55 * MINUTE);
    expect([world.signals, world.said('t')]).toEqual([[], [expect.stringContaining('no model could say')]]);
  });

  test('spares a command that stirs while it is being judged', async () => {
    const world = await working('claude-code');
    world.judge = () => {
      machine.processes.at(-1).effort = Date.now;
      return stuck();
    };
    await world.command('ssh host');
    await pass(10 * MINUTE);
    expect([world.asked.length, world.signals]).toEqual([1, []]);
  });
});

test("a menu's question leaves out the conversation above it", () => {
  const lines = ['› hello', '• Working (3s)', '  Select a model', '', '› 1. One', '  2. Two'];
  expect(readMenu({ lines })).toEqual({ question: 'Select a model', options: ['One', 'Two'], selected: 0 });
});
