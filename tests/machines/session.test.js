import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { assign, createActor, fromCallback, fromPromise } from 'xstate';
import { sessionMachine } from '../../src/machines/session.js';
import { OutageError } from '../../src/policies/outage.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const exit = (status, lost = false) => ({
  type: 'pane.exited',
  exit: { status, lost, lastLines: 'last words' },
});
const never = () => new Promise(() => {});

/** A session whose store always says `step`, and whose effects succeed unless they are replaced. */
async function start(step, replaced = {}) {
  const effects = {
    launch: () => ({ booted: false }),
    awaitPrompt() {},
    typeNext: () => 'prompt',
    pressEscape: never,
    closeQuietTurn: never,
    closePane() {},
    ...replaced,
  };
  const session = {
    step,
    emitted: [],
    calls: Object.fromEntries(Object.keys(effects).map((name) => [name, []])),
  };
  const tasks = Object.entries(effects).map(([name, effect]) => [
    name,
    fromPromise(async ({ input }) => session.calls[name].push(input) && effect(input)),
  ]);
  const idle = fromCallback(() => {});
  const actor = createActor(
    sessionMachine.provide({
      actors: {
        ...Object.fromEntries(tasks),
        watchPane: idle,
        watchTurn: idle,
        watchApprovals: idle,
        offerSeat: idle,
      },
      guards: {
        hasWork: () => session.step !== 'rest',
        isResuming: () => session.calls.launch.at(-1).resume,
      },
      actions: { survey: assign({ step: () => session.step }), releaseSeat() {} },
    }),
  );
  actor.on('*', ({ type }) => session.emitted.push(type));
  actor.start();
  await pass();
  return Object.assign(session, {
    actor,
    async send(event, step = session.step) {
      session.step = step;
      actor.send(typeof event === 'string' ? { type: event } : event);
      await pass();
    },
  });
}

test('each state that a user sees is emitted once, and a sleeping session leaves no timer', async () => {
  const session = await start('rest');
  await session.send('message.queued', 'type');
  for (const step of ['turn', 'approval', 'turn', 'rest']) await session.send('turn.changed', step);
  await session.send('session.hibernate');
  expect(session.emitted).toEqual([
    'starting',
    'idle',
    'busy',
    'waiting',
    'busy',
    'idle',
    'hibernating',
    'asleep',
  ]);
  expect(session.actor.getSnapshot().status).toBe('done');
  expect(vi.getTimerCount()).toBe(0);
});

test('a day-long turn is left alone', async () => {
  const session = await start('turn');
  await pass(86_400_000);
  expect(session.emitted).toEqual(['starting', 'busy']);
});

test('a prompt that is never acknowledged is nudged, and then costs the pane', async () => {
  const session = await start('type');
  await pass(16_500);
  expect(session.calls.closePane).toEqual([{ reason: expect.any(String), death: true }]);
});

test('a quiet CLI ends its turn only if it stays quiet', async () => {
  const session = await start('turn');
  await session.send('agent.quiet');
  await session.send('agent.active');
  await pass(5000);
  expect(session.calls.closeQuietTurn).toHaveLength(0);
  await session.send('agent.quiet');
  await pass(400);
  expect(session.calls.closeQuietTurn).toHaveLength(1);
});

test('an agent that ignores Esc is restarted', async () => {
  const session = await start('interrupt');
  await pass(5000);
  expect(session.calls.closePane).toEqual([{ reason: expect.any(String), death: false }]);
});

test('a dialog in the pane that a reroute opens is left for a person', async () => {
  let isBlocked = false;
  const awaitPrompt = ({ patient }) => {
    if (!isBlocked) return undefined;
    return patient ? never() : Promise.reject(new OutageError({ kind: 'dialog', cause: 'a menu' }));
  };
  const closePane = () => {
    session.step = 'type';
    return session.calls.closePane.length > 1 ? never() : undefined;
  };
  const session = await start('rest', { awaitPrompt, closePane });
  isBlocked = true;
  await session.send('turn.changed', 'reroute');
  expect(session.emitted.slice(2)).toEqual(['rerouting', 'starting', 'degraded']);
});

test.each([
  ['logged-out', 2],
  ['usage-limit', 1],
])('a new message cuts the backoff short only after a login: %s', async (kind, launches) => {
  const session = await start('turn');
  await session.send({ type: 'outage.found', outage: { kind, cause: kind, provedByTurn: true } });
  await session.send('message.queued');
  expect(session.calls.launch).toHaveLength(launches);
});

test('a failing launch is retried for ever, with backoff, and heals', async () => {
  let broken = true;
  const launch = () =>
    broken ? Promise.reject(new OutageError({ kind: 'missing-binary', cause: 'gone' })) : { booted: false };
  const session = await start('turn', { launch });
  await pass(3_600_000);
  expect(session.calls.launch.length).toBeGreaterThan(100);
  expect(session.calls.launch.length).toBeLessThan(130);
  broken = false;
  await pass(30_000);
  expect(session.emitted.slice(-3)).toEqual(['starting', 'healed', 'busy']);
});

test('a usage limit heals only when the model answers', async () => {
  const session = await start('turn');
  await session.send({
    type: 'outage.found',
    outage: { kind: 'usage-limit', cause: 'limit', provedByTurn: true },
  });
  await pass(1000);
  expect(session.emitted.slice(-3)).toEqual(['degraded', 'starting', 'busy']);
  await session.send('model.answered');
  expect(session.emitted.at(-1)).toBe('healed');
});

test('a resume that exits is followed by a fresh start, but one that is killed is resumed again', async () => {
  const session = await start('type', { awaitPrompt: never });
  for (const status of [137, 1, 1]) await session.send(exit(status));
  expect(session.calls.launch.map(({ resume }) => resume)).toEqual([true, true, false]);
  expect(session.actor.getSnapshot().context).toMatchObject({
    phase: 'degraded',
    outage: { cause: expect.stringContaining('last words') },
  });
  await pass(1000);
  expect(session.calls.launch.at(-1).resume).toBe(true);
});

test('an idle agent comes back from a kill, but not from a quit or the loss of its terminal', async () => {
  for (const [event, last] of [
    [exit(137), 'idle'],
    [exit(0), 'asleep'],
    [exit(undefined, true), 'asleep'],
  ]) {
    const session = await start('rest');
    await session.send(event);
    expect(session.emitted.at(-1)).toBe(last);
  }
});

test('an idle agent that keeps dying is degraded, and then left asleep', async () => {
  const session = await start('rest');
  for (let deaths = 0; deaths < 7; deaths++) await session.send(exit(139));
  await pass(1000);
  expect(session.emitted.slice(-2)).toEqual(['degraded', 'asleep']);
});
