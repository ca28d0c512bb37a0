import { describe, expect, test, vi } from 'vitest';
import { IGNORE, supervisor } from '../../src/supervisors/index.js';
import {
  bug,
  CRASH,
  delay,
  elapse,
  fail,
  launch,
  NORMAL,
  plant,
  settle,
  useSimulatedClock,
  worker,
  workers,
} from './harness.js';

useSimulatedClock();

const OK = { ok: true };
const refused = (error) => ({ ok: false, error });

describe('managing children', () => {
  test('S35 a taken id is already_started while it runs, and already_present once stopped', async () => {
    const { root } = await plant({ children: workers('a') });
    expect(await root.startChild(worker('a'))).toEqual(refused('already_started'));
    await root.terminateChild('a');
    expect(await root.startChild(worker('a'))).toEqual(refused('already_present'));
  });

  test('S36 an added child that fails to start is reported and not kept', async () => {
    const { root, statuses } = await plant({ intensity: 0, children: workers('a') });
    expect(await root.startChild({ id: 'b', start: fail })).toMatchObject({
      error: 'start_failed',
      cause: { cause: bug },
    });
    expect(await root.startChild({ id: 'b' })).toMatchObject(refused('invalid_spec'));
    expect(statuses()).toEqual({ a: 'running' });
  });

  test('S37 a terminated child stays down and keeps its spec', async () => {
    const { root, story, statuses } = await plant({ children: workers('a') });
    expect(await root.terminateChild('a')).toEqual(OK);
    expect(await root.terminateChild('a')).toEqual(OK);
    expect(await root.terminateChild('b')).toEqual(refused('not_found'));
    expect(story()).toEqual(['exited a shutdown']);
    expect(statuses()).toEqual({ a: 'stopped' });
  });

  test('S38 only a stopped child can be restarted by hand, which costs no intensity', async () => {
    const { root, statuses } = await plant({ intensity: 0, children: workers('a') });
    expect(await root.restartChild('a')).toEqual(refused('running'));
    expect(await root.restartChild('b')).toEqual(refused('not_found'));
    await root.terminateChild('a');
    expect(await root.restartChild('a')).toEqual(OK);
    expect(statuses()).toEqual({ a: 'running' });
  });

  test('S39 only a stopped child can be deleted', async () => {
    const { root } = await plant({ children: workers('a') });
    expect(await root.deleteChild('a')).toEqual(refused('running'));
    await root.terminateChild('a');
    expect(await root.deleteChild('a')).toEqual(OK);
    expect(await root.deleteChild('a')).toEqual(refused('not_found'));
  });

  test('S40 running and stopped children are listed newest first, and counted', async () => {
    const { root } = await plant({ children: workers('a') });
    expect(await root.startChild({ id: 'b', start: () => IGNORE })).toEqual({ ok: true, ignored: true });
    expect(root.whichChildren()).toMatchObject([
      { id: 'b', status: 'stopped' },
      { id: 'a', status: 'running' },
    ]);
    expect(root.countChildren()).toEqual({ specs: 2, active: 1, workers: 2, supervisors: 0 });
  });

  test('a restarted supervisor has only its listed children, and its old handle refuses every call', async () => {
    const { root } = await plant({ children: [supervisor({ id: 'inner', children: workers('a') })] });
    const old = root.lookup('root/inner');
    await old.startChild(worker('b'));
    await old.stop();
    await settle();
    expect(root.lookup('root/inner').whichChildren()).toMatchObject([{ id: 'a' }]);
    const calls = [
      old.startChild(worker('c')),
      old.terminateChild('a'),
      old.restartChild('a'),
      old.deleteChild('a'),
    ];
    expect(await Promise.all(calls)).toEqual(Array(4).fill(refused('not_running')));
  });

  test('the tree shows every child, with its state, restarts and last exit', async () => {
    const inner = supervisor({ id: 'inner', strategy: 'rest_for_one', children: workers('a') });
    const { exit, node } = await plant({ children: [inner, { id: 'service', start() {} }] });
    await exit('inner/a', CRASH);
    expect(node('service').state).toBe('running');
    expect(node('inner')).toEqual({
      id: 'inner',
      path: 'root/inner',
      type: 'supervisor',
      strategy: 'rest_for_one',
      state: 'running',
      restarts: 0,
      children: [
        {
          id: 'a',
          path: 'root/inner/a',
          type: 'worker',
          state: 'working',
          restarts: 1,
          lastExit: CRASH,
          children: [],
        },
      ],
    });
  });
});

describe('a dynamic supervisor', () => {
  const plantDynamic = (spec, options) => plant({ strategy: 'dynamic', ...spec }, options);

  test('S41 begins empty, and replaces only a crashed child, from its own spec', async () => {
    const { root, exit, story } = await plantDynamic();
    expect(root.whichChildren()).toEqual([]);
    await root.startChild(worker('a', { stopsIn: 7 }));
    await root.startChild(worker('b', { stopsIn: 8 }));
    await exit('a', CRASH);
    expect(story()).toEqual(['started a', 'started b', 'exited a crashed', 'started a']);
    expect(root.actorAt('root/a').getSnapshot().context).toEqual({ stopsIn: 7 });
    await expect(launch({ strategy: 'dynamic', children: workers('a') }).starting).rejects.toThrow(
      'no children',
    );
  });

  test('S42 forgets a terminated child, and refuses to restart or delete', async () => {
    const { root } = await plantDynamic();
    await root.startChild(worker('a'));
    expect(await root.restartChild('a')).toEqual(refused('dynamic'));
    expect(await root.deleteChild('a')).toEqual(refused('dynamic'));
    expect(await root.terminateChild('a')).toEqual(OK);
    expect(root.whichChildren()).toEqual([]);
  });

  test('S43 asks all its children to stop at once, and kills the stragglers together', async () => {
    const { root, story } = await plantDynamic();
    for (const [id, stopsIn] of Object.entries({ a: 900, b: 900, c: 5000, d: 5000 })) {
      await root.startChild(worker(id, { stopsIn, shutdown: 1000 }));
    }
    story();
    void root.stop();
    await elapse(1000);
    expect(story()).toEqual([
      'exited b shutdown',
      'exited a shutdown',
      'exited d killed',
      'exited c killed',
      'exited root shutdown',
    ]);
  });

  test('S44 refuses a child when it is full, counting those that are still starting', async () => {
    const { root } = await plantDynamic({ maxChildren: 1 });
    expect(await Promise.all(workers('ab').map((spec) => root.startChild(spec)))).toEqual([
      OK,
      refused('max_children'),
    ]);
    await root.terminateChild('a');
    expect(await root.startChild(worker('b'))).toEqual(OK);
  });

  test('lets no slow start hold up another child', async () => {
    const { root, exit, story } = await plantDynamic();
    const slow = { id: 'slow', start: () => delay(1000) };
    const both = Promise.all([root.startChild(slow), root.startChild(slow)]);
    await root.startChild(worker('a'));
    await exit('a', CRASH);
    expect(story()).toEqual(['started a', 'exited a crashed', 'started a']);
    await elapse(1000);
    expect(await both).toEqual([OK, refused('already_started')]);
  });

  test('has freed an id by the time that it reports the exit', async () => {
    const spec = worker('a', { restart: 'transient' });
    const startAgain = vi.fn().mockImplementationOnce(() => root.startChild(spec));
    const { root, exit } = await plantDynamic(
      {},
      { onEvent: ({ type }) => type === 'child.exited' && startAgain() },
    );
    await root.startChild(spec);
    await exit('a', NORMAL);
    expect(await startAgain.mock.results[0].value).toEqual(OK);
  });

  test('keeps no child that answers IGNORE', async () => {
    const { root } = await plantDynamic();
    expect(await root.startChild({ id: 'a', start: () => IGNORE })).toEqual({ ok: true, ignored: true });
    expect(root.whichChildren()).toEqual([]);
  });

  test('starts, restarts and stops 10,000 children', async () => {
    const { root, story } = await plantDynamic({ intensity: 10_000 });
    const ids = Array.from({ length: 10_000 }, (_, index) => String(index));
    await Promise.all(ids.map((id) => root.startChild(worker(id))));
    for (const id of ids) root.kill(`root/${id}`);
    await settle();
    expect(root.countChildren().active).toBe(10_000);
    await root.stop();
    expect(story()).toHaveLength(40_001);
  });
});
