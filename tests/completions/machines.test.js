import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createActor, fromCallback, fromPromise } from 'xstate';
import { Pool } from '../../src/actors/completions/pool.js';
import { burnMachine } from '../../src/machines/burn.js';
import { canaryMachine } from '../../src/machines/canary.js';
import { MAX_EARLY_DEATHS, MAX_USES, slotMachine } from '../../src/machines/slot.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const never = () => new Promise(() => {});
const fail = () => Promise.reject(new Error('broken'));

function startSlot(standing, replaced = {}) {
  const slot = { hasJob: false, calls: [], effects: replaced };
  const effect = (name) =>
    fromPromise(async () => {
      slot.calls.push(name);
      if (name === 'answer') slot.hasJob = false;
      await slot.effects[name]?.();
    });
  const machine = slotMachine.provide({
    actors: {
      ...Object.fromEntries(['launch', 'answer', 'clear', 'close'].map((name) => [name, effect(name)])),
      watchExit: fromCallback(() => {}),
    },
    guards: { hasJob: () => slot.hasJob, canServeJob: () => slot.hasJob },
    actions: { reportLaunchFailure() {} },
  });
  slot.actor = createActor(machine, { input: { standing } }).start();
  slot.state = () => slot.actor.getSnapshot().value;
  slot.ask = () => {
    slot.hasJob = true;
    slot.actor.send({ type: 'job.assigned' });
    return pass();
  };
  return slot;
}

test('a slot is ready again only once its clear is confirmed, and is replaced if that never comes', async () => {
  const slot = startSlot(true, { clear: never });
  await pass();
  await slot.ask();
  await pass(14_999);
  expect(slot.state()).toBe('clearing');
  await pass(1);
  expect(slot.calls).toEqual(['launch', 'answer', 'clear', 'close', 'launch']);
});

test('a worker that failed is closed, never cleared', async () => {
  const slot = startSlot(true, { answer: fail });
  await pass();
  await slot.ask();
  expect(slot.calls).toEqual(['launch', 'answer', 'close', 'launch']);
});

test('a dead worker is replaced at once, but one that keeps dying young backs off until it stays up', async () => {
  const slot = startSlot(true);
  const failures = () => slot.actor.getSnapshot().context.failures;
  await pass();
  for (let n = 0; n < MAX_EARLY_DEATHS; n++) {
    expect([slot.state(), failures()]).toEqual(['ready', 0]);
    slot.actor.send({ type: 'worker.exited' });
    await pass();
  }
  expect(slot.state()).toBe('degraded');
  await pass(500);
  expect([slot.state(), failures()]).toEqual(['ready', 1]);
  await pass(5000);
  expect(failures()).toBe(0);
});

test('a worn worker is replaced', async () => {
  const slot = startSlot(true);
  await pass();
  for (let n = 0; n < MAX_USES; n++) await slot.ask();
  expect(slot.calls.slice(-4)).toEqual(['clear', 'answer', 'close', 'launch']);
});

test('a slot on demand starts when woken, and stops after five idle minutes', async () => {
  const slot = startSlot(false);
  await pass(60_000);
  expect(slot.calls).toEqual([]);
  slot.actor.send({ type: 'slot.wake' });
  await pass(299_999);
  expect(slot.state()).toBe('ready');
  await pass(1);
  expect(slot.state()).toBe('cold');
});

test('a pool degrades, is persistently degraded after five more tries, and still heals', async () => {
  const subjects = [];
  const pool = new Pool({ bus: { publish: (subject) => subjects.push(subject) } }, { standing: true }, 1);
  const slot = startSlot(true, { launch: fail });
  pool.slots.add({ view: () => slot.actor.getSnapshot().context });
  slot.actor.subscribe(() => pool.review());
  await pass(15_499);
  expect(subjects).toEqual(['pool.degraded']);
  await pass(1);
  expect(slot.calls).toHaveLength(6);
  expect(subjects.at(-1)).toBe('pool.degraded_persistent');
  slot.effects = {};
  await pass(59_999);
  expect(slot.calls).toHaveLength(6);
  await pass(1);
  expect(subjects).toEqual(['pool.degraded', 'pool.degraded_persistent', 'pool.healed']);
});

test('a canary runs at start, at each interval, when its CLI changes, and soon after giving way', async () => {
  let [runs, hasChanged, result] = [0, false, 'done'];
  const prove = async () => {
    runs++;
    hasChanged = false;
    return result;
  };
  const machine = canaryMachine.provide({
    actors: { prove: fromPromise(prove) },
    guards: { hasCliChanged: () => hasChanged },
  });
  createActor(machine, { input: { intervalMs: 3_600_000 } }).start();
  const runsAfter = (ms) => pass(ms).then(() => runs);
  expect(await runsAfter(3000)).toBe(1);
  expect(await runsAfter(3_599_999)).toBe(1);
  expect(await runsAfter(1)).toBe(2);
  [hasChanged, result] = [true, 'gave-way'];
  expect(await runsAfter(30_000)).toBe(3);
  expect(await runsAfter(60_000)).toBe(4);
});

test.each([
  [true, true, ['detected', 'contained']],
  [true, false, ['detected', 'escalated']],
  [false, false, ['detected']],
])(
  'a burning key, throttled %s and halved %s, reports %o and ends in an hour',
  async (throttled, halved, stages) => {
    const reported = [];
    const machine = burnMachine.provide({
      guards: { isThrottled: () => throttled, hasHalved: () => halved },
      actions: { report: (_, stage) => reported.push(stage) },
    });
    const actor = createActor(machine).start();
    await pass(3_599_999);
    expect([reported, actor.getSnapshot().status]).toEqual([stages, 'active']);
    await pass(1);
    expect(actor.getSnapshot().status).toBe('done');
  },
);
