import { expect, test, vi } from 'vitest';
import { endTurn } from '../../src/actors/turns.js';
import { scheduler } from '../../src/actors/unattended/jobs/scheduler.js';
import { notifier } from '../../src/actors/unattended/notifier.js';
import { recordsOf } from '../../src/actors/unattended/records.js';
import { runKeeper } from '../../src/actors/unattended/run-keeper.js';
import { shedding } from '../../src/policies/jobs.js';
import { HOUR, MINUTE, pass, simulate } from './simulation.js';

const outside = vi.hoisted(() => ({ windows: [], shell: undefined }));
vi.mock('../../src/actors/completions/usage.js', () => ({ usageWindows: () => outside.windows }));
vi.mock('../../src/actors/unattended/jobs/shell.js', () => ({
  runShell: async (command) => outside.shell(command),
}));
// Node's own promise timers would not follow the simulated clock.
vi.mock('node:timers/promises', () => ({
  setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

const ANSWERED = { status: 'answered', reply: 'done' };
const FAILED = { status: 'failed', errorCode: 'server', errorMessage: 'the API is down' };
const HOURLY = { schedule: '0 * * * *', timezone: 'UTC', prompt: 'work' };

/** It begins just after midnight, UTC, on the day before Europe's clocks go forward. */
async function scheduling(jobs, { outcome, ...settings } = { outcome: ANSWERED }) {
  outside.windows = [];
  const world = simulate({ jobs, ...settings }, (runtime) => {
    const read = () => ({
      jobs: Object.entries(runtime.config.jobs).map(([slug, job]) => ({ ...job, slug })),
      faults: [],
    });
    return [notifier(runtime), runKeeper(runtime), scheduler(runtime, { read, watch() {} })];
  });
  const { runtime } = world;
  if (outcome) runtime.bus.subscribe('run.*.started', ({ id }) => endTurn(runtime, id, outcome));
  return Object.assign(await world.start(), {
    times: (what) =>
      world.heard(new RegExp(`^job\\..*${what}`)).map(({ at }) => new Date(at).toISOString().slice(8, 16)),
    started: () => world.heard(/^job\..*started/).map(({ slug }) => slug),
    async finishOne() {
      endTurn(runtime, recordsOf(runtime).runs.open()[0].id, ANSWERED);
      await pass();
    },
  });
}

test('a schedule follows its time zone through a change of the clocks', async () => {
  const world = await scheduling({
    morning: { ...HOURLY, schedule: '0 9 * * *', timezone: 'Europe/Paris', topic: 'news' },
  });
  await pass(48 * HOUR);
  expect(world.times('started')).toEqual(['30T08:00', '31T07:00']);
  expect(world.said('news')).toEqual(Array(2).fill(expect.stringMatching(/has finished[\s\S]*done$/)));
});

test('downtime is caught up once, unless the job says not to', async () => {
  const world = await scheduling({
    eager: HOURLY,
    prompt: { ...HOURLY, catchUp: false },
    off: { ...HOURLY, enabled: false },
  });
  await world.stop();
  await pass(5.5 * HOUR);
  await world.start();
  await world.stop();
  await world.start();
  expect(world.started()).toEqual(['eager']);
  await pass(HOUR / 2);
  expect(world.started()).toEqual(['eager', 'eager', 'prompt']);
});

test('two jobs run at once, and the rest wait by priority, across a restart', async () => {
  const jobs = ['low', 'medium', 'critical', 'high'].map((priority) => [priority, { ...HOURLY, priority }]);
  const world = await scheduling(Object.fromEntries(jobs), {});
  await pass(HOUR);
  await world.stop();
  await world.start();
  expect(world.started()).toEqual(['critical', 'high']);
  await world.finishOne();
  expect(world.started()).toEqual(['critical', 'high', 'medium']);
});

test.each([
  ['skip', 1],
  ['queue', 2],
])('with overlap %s, a long run is called overdue once and followed by %i in all', async (overlap, count) => {
  const world = await scheduling({ slow: { ...HOURLY, overlap } }, {});
  await pass(4.5 * HOUR);
  expect(world.said('system')).toEqual([expect.stringContaining('slow is overdue')]);
  await world.finishOne();
  expect(world.started()).toHaveLength(count);
});

test('a job that is shed is tried again ever later, and runs when there is room', async () => {
  const daily = { ...HOURLY, schedule: '0 1 * * *' };
  const world = await scheduling({ chore: { ...daily, priority: 'low' }, vital: daily });
  outside.windows = [{ name: 'weekly', usedPercent: 80 }];
  await pass(2 * HOUR);
  expect(world.started()).toEqual(['vital']);
  expect(world.times('skipped')).toEqual(['30T01:00', '30T01:01', '30T01:06', '30T01:21', '30T01:51']);
  outside.windows = [];
  await pass(6 * HOUR);
  expect(world.times('started')).toEqual(['30T01:00', '30T02:51']);
});

test.each([
  ['weekly', 74, 4],
  ['weekly', 75, 3],
  ['weekly', 85, 2],
  ['weekly', 92, 1],
  ['weekly', 95, 0],
  ['five-hour', 79, 4],
  ['five-hour', 80, 1],
  ['five-hour', 95, 0],
])('with the %s window at %i, the top %i priorities run', (name, usedPercent, count) => {
  const all = ['critical', 'high', 'medium', 'low'];
  expect(all.filter((priority) => !shedding(priority, [{ name, usedPercent }]))).toEqual(all.slice(0, count));
});

test('a gate is tried three times a go, and its job is given up after the last retry', async () => {
  const world = await scheduling({ gated: { ...HOURLY, schedule: '0 1 * * *', gate: 'check' } });
  outside.shell = vi.fn(() => ({ fault: 'it ended with status 1' }));
  await pass(12 * HOUR);
  expect([world.started(), world.times('skipped').length, outside.shell.mock.calls.length]).toEqual([
    [],
    7,
    21,
  ]);
});

test.each([
  ['high', 2],
  ['low', 3],
])('a %s job raises one alert, at %i failures in a row', async (priority, count) => {
  const world = await scheduling({ flaky: { ...HOURLY, priority, topic: 'results' } }, { outcome: FAILED });
  await pass(6 * HOUR);
  expect(world.said('system')).toEqual([
    `Job flaky has failed ${count} times in a row. Last: the API is down.`,
  ]);
});

test('a run that no agent takes up ends at its time limit', async () => {
  const world = await scheduling({ lost: { ...HOURLY, timeLimitMinutes: 10 } }, {});
  await pass(HOUR + 11 * MINUTE);
  expect(world.said('system')).toEqual([expect.stringContaining('time limit of 10 min')]);
});

test('notices are gathered into one message, with repeats counted, across a restart', async () => {
  const world = await scheduling({});
  await pass(MINUTE);
  for (const text of ['one', 'two', 'one']) world.runtime.bus.publish('notice.post', { text });
  await pass(4000);
  await world.stop();
  expect(world.said('system')).toEqual([]);
  await world.start();
  await pass(MINUTE);
  expect(world.said('system')).toEqual(['one (2 times)\n\ntwo']);
  expect(vi.getTimerCount()).toBe(0);
});
