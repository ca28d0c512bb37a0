import { describe, expect, test, vi } from 'vitest';
import { IGNORE, SpecError, StartError, startSupervisor, supervisor } from '../../src/supervisors/index.js';
import {
  bug,
  CRASH,
  delay,
  elapse,
  fail,
  GAVE_UP,
  KILLED,
  launch,
  NORMAL,
  never,
  plant,
  SHUTDOWN,
  settle,
  useSimulatedClock,
  worker,
  workers,
} from './harness.js';

useSimulatedClock();

describe('starting', () => {
  test('S1 children start in list order, each finishing before the next begins', async () => {
    const slow = (id) => ({ id, start: () => delay(100) });
    const { story } = launch({ children: [slow('3'), slow('1'), slow('2')] });
    await elapse(199);
    expect(story()).toEqual(['started 3']);
    await elapse(101);
    expect(story()).toEqual(['started 1', 'started 2', 'started root']);
  });

  test('S2 a supervisor with no children runs and can be shut down', async () => {
    const { root } = await plant({});
    expect(root.tree().state).toBe('running');
    expect(await root.stop()).toEqual(SHUTDOWN);
  });

  test('S3 a failed first start rolls back the earlier children, and the error names the child', async () => {
    const { starting, story } = launch({
      children: [...workers('ab'), { id: 'c', start: fail }, worker('d')],
    });
    const error = await starting.catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StartError);
    expect(error).toMatchObject({
      message: 'root/c failed to start: bug',
      path: 'root/c',
      reason: CRASH,
      cause: bug,
    });
    expect(story()).toEqual([
      'started a',
      'started b',
      'start_failed c crashed',
      'exited b shutdown',
      'exited a shutdown',
      'start_failed root crashed',
    ]);
  });

  test('the error of a nested failure names the deepest child', async () => {
    const inner = supervisor({ id: 'inner', children: [{ id: 'a', start: async () => fail() }] });
    await expect(launch({ children: [inner] }).starting).rejects.toThrow('root/inner/a failed to start: bug');
  });

  test('S4 a child that answers IGNORE is listed but not active, unless it is temporary', async () => {
    const start = () => IGNORE;
    const { root, statuses } = await plant({
      children: [
        { id: 'a', start },
        { id: 'b', start, restart: 'temporary' },
      ],
    });
    expect(statuses()).toEqual({ a: 'stopped' });
    expect(root.countChildren()).toMatchObject({ specs: 1, active: 0 });
  });

  test('S5 the caller gets the IGNORE or the error of the supervisor itself', async () => {
    expect(await launch({ children: () => IGNORE }).starting).toBe(IGNORE);
    await expect(launch({ children: fail }).starting).rejects.toMatchObject({ path: 'root', cause: bug });
  });

  test('S6 a child is by default permanent, with 5 s to shut down, or unlimited time if it supervises', async () => {
    const { root } = await plant({ children: [worker('a'), supervisor({ id: 'b' })] });
    expect(root.whichChildren()).toEqual([
      { id: 'b', type: 'supervisor', status: 'running', restart: 'permanent', shutdown: 'infinity' },
      { id: 'a', type: 'worker', status: 'running', restart: 'permanent', shutdown: 5000 },
    ]);
  });

  test('S7 a supervisor is by default one_for_one, with one restart in 5 s and no auto-shutdown', async () => {
    const children = [...workers('ab'), worker('c', { restart: 'transient' })];
    const { root, exit, story } = await plant({ intensity: undefined, children });
    await exit('c', NORMAL);
    await exit('a', CRASH);
    await elapse(5001);
    await exit('a', CRASH);
    expect(story()).toEqual([
      'exited c normal',
      'exited a crashed',
      'started a',
      'exited a crashed',
      'started a',
    ]);
    await elapse(5000);
    await exit('a', CRASH);
    expect(await root.exited).toEqual(GAVE_UP);
  });

  test.each([
    [/id must be/, [{ start() {} }]],
    [/id must be text without a slash/, [worker('a/b')]],
    [/start must be a function/, [{ id: 'a' }]],
    [/restart must be .* not 'sometimes'/, [worker('a', { restart: 'sometimes' })]],
    [/shutdown must be .* not -1/, [worker('a', { shutdown: -1 })]],
    [/duplicate child id 'a'/, workers('aa')],
    [/is not a child spec/, [undefined]],
  ])('S8 a faulty child spec is refused before anything starts: %s', async (message, faulty) => {
    const { starting, story } = launch({ children: [worker('first'), ...faulty] });
    await expect(starting).rejects.toThrow(SpecError);
    await expect(starting).rejects.toThrow(message);
    expect(story()).toEqual([]);
    await expect(launch({ children: () => faulty }).starting).rejects.toThrow(message);
  });

  test.each([
    ['strategy', 'one_for_some'],
    ['intensity', Infinity],
    ['intensity', -1],
    ['period', 0],
    ['period', Infinity],
    ['autoShutdown', 'always'],
    ['maxChildren', 0.5],
  ])('S9 a supervisor whose %s is %s refuses to start', async (flag, value) => {
    await expect(launch({ [flag]: value }).starting).rejects.toThrow(`${flag} must be`);
  });

  test('a worker cannot be the root', async () => {
    await expect(startSupervisor(worker('a'))).rejects.toThrow(SpecError);
  });
});

describe('stopping', () => {
  test('S10 children stop in reverse order, one at a time, and then the supervisor', async () => {
    const { root, story } = await plant({ children: [...'abc'].map((id) => worker(id, { stopsIn: 100 })) });
    void root.stop();
    await elapse(199);
    expect(story()).toEqual(['exited c shutdown']);
    await elapse(101);
    expect(story()).toEqual(['exited b shutdown', 'exited a shutdown', 'exited root shutdown']);
  });

  test('S11 a child that outlasts its shutdown time is killed, and its sibling is not', async () => {
    const { root, story } = await plant({
      children: [worker('a'), worker('b', { stopsIn: 2000, shutdown: 1000 })],
    });
    void root.stop();
    await elapse(999);
    expect(story()).toEqual([]);
    await elapse(1);
    expect(story()).toEqual(['exited b killed', 'exited a shutdown', 'exited root shutdown']);
  });

  test('S12 brutal_kill ends a child at once: it is not asked, and its cleanups are not awaited', async () => {
    const cleanup = vi.fn(never);
    const inspect = vi.fn();
    const start = (scope) => {
      scope.defer(cleanup);
      worker('a').start(scope);
    };
    const { root, story } = await plant(
      { children: [{ id: 'a', start, shutdown: 'brutal_kill' }] },
      { inspect },
    );
    await root.stop();
    expect(story()).toEqual(['exited a killed', 'exited root shutdown']);
    expect(inspect.mock.calls.map(([, { event }]) => event?.type)).not.toContain('shutdown');
    expect(cleanup).toHaveBeenCalledOnce();
  });

  test('S13 with a shutdown of infinity, a worker or a supervisor is waited for', async () => {
    const slow = worker('a', { stopsIn: 1e9, shutdown: 'infinity' });
    const { root, story } = await plant({
      children: [supervisor({ id: 'inner', shutdown: 'infinity', children: [slow] })],
    });
    void root.stop();
    await elapse(1e9);
    expect(story()).toEqual(['exited a shutdown', 'exited inner shutdown', 'exited root shutdown']);
  });

  test('a supervisor that outlasts its shutdown time takes all below it along', async () => {
    const children = [worker('a'), worker('b', { stopsIn: 2000 })];
    const { root, story } = await plant({ children: [supervisor({ id: 'inner', shutdown: 100, children })] });
    void root.stop();
    await elapse(100);
    expect(story()).toEqual([
      'exited b killed',
      'exited a killed',
      'exited inner killed',
      'exited root shutdown',
    ]);
  });

  test('a shutdown interrupts a start in progress', async () => {
    const { root } = await plant({});
    const start = ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
    const adding = root.startChild({ id: 'a', start });
    await settle();
    expect(await root.stop()).toEqual(SHUTDOWN);
    expect(await adding).toEqual({ ok: false, error: 'not_running' });
  });

  test('a child that crashes during the shutdown is not restarted', async () => {
    const { root, exit, story } = await plant({ children: [worker('a'), worker('b', { stopsIn: 100 })] });
    void root.stop();
    await exit('a', CRASH);
    await elapse(100);
    expect(story()).toEqual(['exited a crashed', 'exited b shutdown', 'exited root shutdown']);
  });
});

describe('kill', () => {
  test('a killed worker is not asked to stop, and is restarted as after a crash', async () => {
    const { root, story, node } = await plant({
      children: [worker('a', { restart: 'transient', stopsIn: 100 })],
    });
    expect(root.kill('root/a')).toBe(true);
    await settle();
    expect(story()).toEqual(['exited a killed', 'started a']);
    expect(node('a')).toMatchObject({ restarts: 1, lastExit: KILLED });
  });

  test('a killed supervisor takes its children with it, and all come back', async () => {
    const { root, story } = await plant({ children: [supervisor({ id: 'inner', children: workers('ab') })] });
    root.kill('root/inner');
    await settle();
    expect(story()).toEqual([
      'exited b killed',
      'exited a killed',
      'exited inner killed',
      'started a',
      'started b',
      'started inner',
    ]);
  });

  test('a second kill gives up on a cleanup that hangs', async () => {
    const start = vi.fn().mockImplementationOnce((scope) => scope.defer(never));
    const { root, story } = await plant({ children: [{ id: 'a', shutdown: 'infinity', start }] });
    root.kill('root/a');
    await settle();
    expect(story()).toEqual([]);
    root.kill('root/a');
    await settle();
    expect(story()).toEqual(['exited a killed', 'started a']);
  });

  test('only the supervisor itself and its running descendants can be killed', async () => {
    const { root } = await plant({ children: [supervisor({ id: 'in' }), worker('inner')] });
    expect(root.kill('root/nobody')).toBe(false);
    expect(root.lookup('root/in').kill('root/inner')).toBe(false);
    expect(root.kill('root')).toBe(true);
    expect(await root.exited).toEqual(KILLED);
  });
});
