import { describe, expect, test } from 'vitest';
import { SimulatedClock } from 'xstate';
import { supervisor } from '../../src/supervisors/index.js';
import {
  CRASH,
  elapse,
  flaky,
  GAVE_UP,
  launch,
  NORMAL,
  plant,
  SHUTDOWN,
  SHUTDOWN_WITH_DETAIL,
  settle,
  useSimulatedClock,
  worker,
  workers,
} from './harness.js';

useSimulatedClock();

describe('restart types', () => {
  const shutdowns = [SHUTDOWN, SHUTDOWN_WITH_DETAIL];
  test.each([
    ['S14 a permanent child that exits normally is restarted', 'permanent', [NORMAL], 'running'],
    ['S15 a permanent child that shuts down is restarted', 'permanent', shutdowns, 'running'],
    ['S16 a permanent child that crashes is restarted', 'permanent', [CRASH], 'running'],
    [
      'S17 a transient child that exits normally stays down and keeps its spec',
      'transient',
      [NORMAL],
      'stopped',
    ],
    [
      'S18 a transient child that shuts down stays down until restarted by hand',
      'transient',
      shutdowns,
      'stopped',
    ],
    ['S19 a transient child that crashes is restarted', 'transient', [CRASH], 'running'],
    ['S20 a temporary child that exits normally is forgotten', 'temporary', [NORMAL], undefined],
    ['S21 a temporary child that shuts down is forgotten', 'temporary', shutdowns, undefined],
    ['S22 a temporary child that crashes is forgotten', 'temporary', [CRASH], undefined],
  ])('%s', async (_, restart, reasons, status) => {
    for (const reason of reasons) {
      const { root, exit, statuses, node } = await plant({ children: [worker('a', { restart })] });
      await exit('a', reason);
      expect(statuses().a).toBe(status);
      expect(node('a')?.lastExit).toEqual(status && reason);
      expect((await root.restartChild('a')).ok).toBe(status === 'stopped');
    }
  });
});

describe('strategies', () => {
  test.each([
    ['S23 one_for_one replaces only the crashed child', 'one_for_one', ['started b']],
    [
      'S24 one_for_all stops the others in reverse and starts all in order',
      'one_for_all',
      ['exited c shutdown', 'exited a shutdown', 'started a', 'started b', 'started c'],
    ],
    [
      'S25 rest_for_one replaces the crashed child and those after it',
      'rest_for_one',
      ['exited c shutdown', 'started b', 'started c'],
    ],
  ])('%s', async (_, strategy, consequences) => {
    const { exit, story } = await plant({ strategy, children: workers('abc') });
    await exit('b', CRASH);
    expect(story()).toEqual(['exited b crashed', ...consequences]);
  });

  test("S26 a temporary child that is stopped for a sibling's restart does not come back", async () => {
    const children = [worker('a'), worker('b', { restart: 'temporary' })];
    const { exit, statuses } = await plant({ strategy: 'one_for_all', children });
    await exit('a', CRASH);
    expect(statuses()).toEqual({ a: 'running' });
  });

  test('an exit that needs no restart disturbs no sibling', async () => {
    const children = [worker('a', { restart: 'temporary' }), worker('b')];
    const { exit, story } = await plant({ strategy: 'one_for_all', children });
    await exit('a', CRASH);
    expect(story()).toEqual(['exited a crashed']);
  });

  test('a group restart also brings back a child that was stopped', async () => {
    const { root, exit, statuses } = await plant({ strategy: 'one_for_all', children: workers('ab') });
    await root.terminateChild('b');
    await exit('a', CRASH);
    expect(statuses()).toEqual({ a: 'running', b: 'running' });
  });

  test('two crashes at once in one group cost one restart', async () => {
    const { exit, story } = await plant({ strategy: 'one_for_all', intensity: 1, children: workers('ab') });
    await Promise.all([exit('a', CRASH), exit('b', CRASH)]);
    expect(story()).toEqual(['exited a crashed', 'exited b crashed', 'started a', 'started b']);
  });

  test.each([
    ['rest_for_one', ['started b', 'started c']],
    ['one_for_all', ['exited a shutdown', 'started a', 'started b', 'started c']],
  ])(
    'under %s, a start that fails in a group restart is handled as that child crashing',
    async (strategy, retry) => {
      const children = [worker('a'), flaky('b', (attempt) => attempt === 2), worker('c')];
      const { exit, story } = await plant({ strategy, children });
      await exit('a', CRASH);
      await elapse(1);
      expect(story().slice(3)).toEqual(['started a', 'start_failed b crashed', ...retry]);
    },
  );
});

describe('intensity', () => {
  test('S27 one restart too many stops the other children and ends the supervisor', async () => {
    const { root, exit, story } = await plant({ intensity: 2, children: workers('abc') });
    await exit('a', CRASH);
    await exit('b', CRASH);
    story();
    await exit('b', CRASH);
    expect(story()).toEqual([
      'exited b crashed',
      'gave_up root shutdown',
      'exited c shutdown',
      'exited a shutdown',
      'exited root shutdown',
    ]);
    expect(await root.exited).toEqual(GAVE_UP);
  });

  test('S28 crashes further apart than the period are restarted every time', async () => {
    const { exit, node } = await plant({ intensity: 1, period: 1000, children: workers('a') });
    for (let crash = 0; crash < 5; crash++) {
      await exit('a', CRASH);
      await elapse(2100);
    }
    expect(node('a')).toMatchObject({ state: 'working', restarts: 5 });
  });

  test('S29 with intensity 0 the first crash ends the supervisor', async () => {
    const { root, exit } = await plant({ intensity: 0, children: workers('a') });
    await exit('a', CRASH);
    expect(await root.exited).toEqual(GAVE_UP);
  });

  test('S30 a start that keeps failing is retried, and each try counts', async () => {
    const { root, exit, story } = await plant({
      intensity: 3,
      children: [flaky('a', (attempt) => attempt > 1)],
    });
    await exit('a', CRASH);
    await elapse(3);
    expect(story().filter((event) => event === 'start_failed a crashed')).toHaveLength(3);
    expect(await root.exited).toEqual(GAVE_UP);
  });

  test('between two tries a child is restarting, and terminating it ends the tries', async () => {
    const { root, statuses } = await plant({ children: [flaky('a', (attempt) => attempt > 1)] });
    root.kill('root/a');
    while (statuses().a !== 'restarting') await Promise.resolve();
    expect(await root.restartChild('a')).toEqual({ ok: false, error: 'restarting' });
    expect(await root.deleteChild('a')).toEqual({ ok: false, error: 'restarting' });
    expect(await root.terminateChild('a')).toEqual({ ok: true });
    await elapse(1000);
    expect(statuses()).toEqual({ a: 'stopped' });
  });

  test("S31 when a supervisor gives up, its parent's strategy applies", async () => {
    const inner = supervisor({ id: 'inner', intensity: 0, children: workers('a') });
    const { exit, story } = await plant({ strategy: 'rest_for_one', children: [inner, worker('b')] });
    await exit('inner/a', CRASH);
    expect(story()).toEqual([
      'exited a crashed',
      'gave_up inner shutdown',
      'exited inner shutdown',
      'exited b shutdown',
      'started a',
      'started inner',
      'started b',
    ]);
  });

  test('a given clock times the period, the deadlines and the machines', async () => {
    const clock = new SimulatedClock();
    const children = [worker('a', { stopsIn: 10 }), worker('b', { stopsIn: 1e6, shutdown: 20 })];
    const { root, exit, story } = await plant({ intensity: 1, children }, { clock });
    await exit('a', CRASH);
    clock.increment(5001);
    await exit('a', CRASH);
    story();
    void root.stop();
    for (const ms of [0, 20, 10]) {
      clock.increment(ms);
      await settle();
    }
    expect(story()).toEqual(['exited b killed', 'exited a shutdown', 'exited root shutdown']);
  });
});

describe('auto-shutdown', () => {
  const AUTO_SHUTDOWN = { type: 'shutdown', detail: 'auto_shutdown' };
  const significant = (id, restart) => worker(id, { restart, significant: true });

  test.each(['transient', 'temporary'])(
    'S32 any_significant ends with one significant %s child',
    async (restart) => {
      const children = [worker('a'), significant('b', restart), significant('c', restart)];
      const { root, exit, story } = await plant({ autoShutdown: 'any_significant', children });
      await exit('b', NORMAL);
      expect(story()).toEqual([
        'exited b normal',
        'exited c shutdown',
        'exited a shutdown',
        'exited root shutdown',
      ]);
      expect(await root.exited).toEqual(AUTO_SHUTDOWN);
    },
  );

  test.each(['transient', 'temporary'])(
    'S33 all_significant ends with the last significant %s child',
    async (restart) => {
      const children = [worker('a'), significant('b', restart), significant('c', restart)];
      const { root, exit, story } = await plant({ autoShutdown: 'all_significant', children });
      await exit('b', NORMAL);
      expect(story()).toEqual(['exited b normal']);
      await exit('c', NORMAL);
      expect(await root.exited).toEqual(AUTO_SHUTDOWN);
    },
  );

  test('S34 a significant child cannot be permanent, or under a supervisor that never shuts down', async () => {
    const permanent = launch({ autoShutdown: 'any_significant', children: [significant('a', 'permanent')] });
    await expect(permanent.starting).rejects.toThrow('cannot be permanent');
    await expect(launch({ children: [significant('a', 'transient')] }).starting).rejects.toThrow(
      'autoShutdown',
    );
  });

  test('a significant child that is restarted, or that its supervisor stops, ends nothing', async () => {
    const children = [worker('a'), significant('b', 'transient')];
    const { root, exit, statuses } = await plant({
      strategy: 'one_for_all',
      autoShutdown: 'any_significant',
      children,
    });
    await exit('b', CRASH);
    await exit('a', CRASH);
    await root.terminateChild('b');
    await settle();
    expect(statuses()).toEqual({ a: 'running', b: 'stopped' });
  });
});
