import { describe, expect, test, vi } from 'vitest';
import { createMachine, emit, fromCallback, fromPromise } from 'xstate';
import { supervisor } from '../../src/supervisors/index.js';
import {
  bug,
  CRASH,
  delay,
  elapse,
  fail,
  launch,
  never,
  plant,
  SHUTDOWN,
  settle,
  useSimulatedClock,
  worker,
} from './harness.js';

useSimulatedClock();

const running = (logic, spec) => ({ id: 'a', start: (scope) => void scope.run(logic), ...spec });

/** A tree of one plain worker, and the scope of its first incarnation. */
async function plantScope(spec) {
  const start = vi.fn();
  const tree = await plant({ children: [{ id: 'a', start, ...spec }] });
  return { ...tree, scope: start.mock.calls[0][0] };
}

describe('a scope', () => {
  test('aborts, then awaits its cleanups last in, first out, and only then is the child restarted', async () => {
    const { scope, story } = await plantScope();
    const order = [];
    scope.signal.addEventListener('abort', () => order.push('aborted'));
    scope.defer(() => order.push('first'));
    scope.defer(() => delay(100).then(() => order.push('second')));
    scope.crash(bug);
    await elapse(99);
    expect(story()).toEqual([]);
    await elapse(1);
    expect(order).toEqual(['aborted', 'second', 'first']);
    expect(story()).toEqual(['exited a crashed', 'started a']);
  });

  test('gives up on a hung cleanup at the deadline, and still calls the others', async () => {
    const { scope, node } = await plantScope({ shutdown: 100 });
    const cleanup = vi.fn();
    scope.defer(cleanup);
    scope.defer(never);
    scope.crash(bug);
    await elapse(100);
    expect(cleanup).toHaveBeenCalledOnce();
    expect(node('a')).toMatchObject({ state: 'running', lastExit: CRASH });
  });

  test('turns a shutdown into a crash if a cleanup fails, and still calls the others', async () => {
    const { root, scope, story } = await plantScope();
    const cleanup = vi.fn();
    scope.defer(cleanup);
    scope.defer(fail);
    await root.terminateChild('a');
    expect(cleanup).toHaveBeenCalledOnce();
    expect(story()).toEqual(['cleanup_failed a crashed', 'exited a crashed']);
  });

  test('has no hold on the next incarnation once it has ended', async () => {
    const { scope, story } = await plantScope();
    const [guarded, cleanup] = [vi.fn(), vi.fn()];
    scope.crash(bug);
    await settle();
    story();
    scope.crash(bug);
    scope.guard(guarded)();
    scope.defer(cleanup);
    await settle();
    expect(story()).toEqual([]);
    expect(scope.signal.aborted).toBe(true);
    expect(guarded).not.toHaveBeenCalled();
    expect(cleanup).toHaveBeenCalledOnce();
  });

  test.each([
    ['throws', fail],
    ['rejects', async () => fail()],
  ])('crashes its child when a guarded callback %s', async (_, callback) => {
    const { scope, node } = await plantScope();
    setTimeout(scope.guard(callback), 10);
    await elapse(10);
    expect(node('a')).toMatchObject({ restarts: 1, lastExit: CRASH });
  });

  test('releases what an interrupted start goes on to acquire, before the exit', async () => {
    const { root, story } = await plant({});
    const release = vi.fn();
    const start = (scope) => delay(100).then(() => scope.defer(release));
    void root.startChild({ id: 'a', start });
    await settle();
    void root.stop();
    await elapse(99);
    expect(story()).toEqual([]);
    await elapse(1);
    expect(release).toHaveBeenCalledOnce();
    expect(story()).toEqual(['exited a shutdown', 'exited root shutdown']);
  });

  test('looks up running supervisors by path', async () => {
    const { root, scope } = await plantScope();
    await root.startChild(supervisor({ id: 'inner' }));
    expect(scope.lookup('root')).toBe(root);
    expect(scope.lookup('root/inner').path).toBe('root/inner');
    expect(scope.lookup(scope.path)).toBeUndefined();
    await root.terminateChild('inner');
    expect(scope.lookup('root/inner')).toBeUndefined();
  });

  test('runs one actor at most, and only from its start', async () => {
    const machine = createMachine({});
    const { root, scope } = await plantScope();
    expect(() => scope.run(machine)).toThrow('only from its start');
    const { cause } = await root.startChild({ id: 'b', start: ({ run }) => [run(machine), run(machine)] });
    expect(cause.message).toContain('already runs an actor');
  });
});

describe('a machine', () => {
  const warming = (target) =>
    createMachine({
      initial: 'warming',
      states: {
        warming: { tags: 'initializing', after: { 100: target } },
        live: { initial: 'idle', states: { idle: {} } },
        broken: { entry: fail },
      },
    });

  test('has started once it sheds the tag initializing', async () => {
    const { starting, story } = launch({ children: [running(warming('live')), worker('b')] });
    await elapse(99);
    expect(story()).toEqual([]);
    await elapse(1);
    expect((await starting).tree().children[0].state).toBe('live.idle');
  });

  test.each([
    ['while initializing', warming('broken')],
    ['in its first entry action', createMachine({ entry: fail })],
    ['in making its context', createMachine({ context: fail })],
  ])('that throws %s has failed to start', async (_, machine) => {
    const { starting } = launch({ children: [running(machine)] });
    await elapse(100);
    await expect(starting).rejects.toMatchObject({ path: 'root/a', cause: bug });
  });

  test('starts after start returns, so no event in or out is missed', async () => {
    const heard = [];
    const machine = createMachine({
      entry: emit({ type: 'hello' }),
      on: { early: { actions: emit({ type: 'got' }) } },
    });
    const start = (scope) => {
      const actor = scope.run(machine);
      actor.send({ type: 'early' });
      actor.on('*', ({ type }) => heard.push(type));
    };
    await plant({ children: [{ id: 'a', start }] });
    expect(heard).toEqual(['hello', 'got']);
  });

  test('that cannot take shutdown is stopped at once', async () => {
    const { root, node } = await plant({
      children: [running(createMachine({ after: { 1000000: { actions: fail } } }))],
    });
    const actor = root.actorAt('root/a');
    await root.terminateChild('a');
    expect(actor.getSnapshot().status).toBe('stopped');
    expect(node('a')).toMatchObject({ state: 'stopped', lastExit: SHUTDOWN });
    expect(root.actorAt('root/a')).toBeUndefined();
  });

  test.each([
    ['nothing', {}, {}, 'normal'],
    ['a result', { output: { total: 3 } }, {}, 'normal'],
    ["a reason's name", { output: 'shutdown' }, {}, 'shutdown'],
    ["a reason, through the machine's own output", {}, { output: CRASH }, 'crashed'],
  ])('whose final state gives %s exits accordingly', async (_, final, config, reason) => {
    const machine = createMachine({
      initial: 'done',
      states: { done: { type: 'final', ...final } },
      ...config,
    });
    const { starting, story } = launch({ children: [running(machine, { restart: 'temporary' })] });
    await starting;
    await settle();
    expect(story().filter((event) => !event.includes('root'))).toEqual(['started a', `exited a ${reason}`]);
  });

  test('shows each region of a parallel state', async () => {
    const machine = createMachine({
      type: 'parallel',
      states: { x: { initial: 'on', states: { on: {} } }, y: {} },
    });
    const { node } = await plant({ children: [running(machine)] });
    expect(node('a').state).toBe('x.on, y');
  });

  test('can be any actor logic, such as a promise', async () => {
    const task = fromPromise(() => delay(10).then(fail));
    const { story } = await plant({ children: [running(task, { restart: 'temporary' })] });
    await elapse(10);
    expect(story()).toEqual(['exited a crashed']);
  });
});

describe('a crash', () => {
  const crashing = { on: { crash: { actions: fail } } };

  test('stops everything that the machine had invoked, however deep', async () => {
    const released = [];
    const callback = fromCallback(() => () => released.push('callback'));
    const promise = fromPromise(({ signal }) => {
      signal.addEventListener('abort', () => released.push('promise'));
      return never();
    });
    const middle = createMachine({ invoke: { src: promise }, after: { 1000000: { actions: fail } } });
    const machine = createMachine({ ...crashing, invoke: [{ src: callback }, { src: middle }] });
    const { exit } = await plant({ children: [running(machine, { restart: 'temporary' })] });
    await exit('a', CRASH);
    expect(released).toEqual(['promise', 'callback']);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('halfway through a transition stops the children of the state that was being left', async () => {
    const release = vi.fn();
    const machine = createMachine({
      initial: 'here',
      states: {
        here: { invoke: { src: fromCallback(() => release) }, on: { crash: 'there' } },
        there: { entry: fail },
      },
    });
    const { exit } = await plant({ children: [running(machine)] });
    await exit('a', CRASH);
    expect(release).toHaveBeenCalledOnce();
  });

  test.each([
    ['machine', (release) => createMachine({ ...crashing, invoke: { src: fromCallback(() => release) } })],
    ['callback', (release) => fromCallback(({ receive }) => receive(fail) ?? release)],
  ])('of an invoked %s leaves nothing behind, even when its parent lives on', async (_, logic) => {
    const release = vi.fn();
    const machine = createMachine({
      invoke: { id: 'inner', src: logic(release), onError: { actions() {} } },
    });
    const { root, story } = await plant({ children: [running(machine)] });
    root.actorAt('root/a').getSnapshot().children.inner.send({ type: 'crash' });
    await settle();
    expect(release).toHaveBeenCalledOnce();
    expect(story()).toEqual([]);
  });

  test.each([
    ['an emit listener that throws', (actor) => actor.on('*', fail), 'speak'],
    ['a subscriber that throws', (actor) => actor.subscribe(fail), 'speak'],
    ['a machine whose subscriber has no error callback', (actor) => actor.subscribe(() => {}), 'crash'],
  ])("in %s is the child's, and not an uncaught exception", async (_, attach, type) => {
    const machine = createMachine({ on: { ...crashing.on, speak: { actions: emit({ type: 'spoke' }) } } });
    const { root, node } = await plant({ children: [running(machine)] });
    attach(root.actorAt('root/a'));
    root.actorAt('root/a').send({ type });
    await elapse(10);
    expect(node('a')).toMatchObject({ restarts: 1, lastExit: CRASH });
  });

  test('in an observer of the tree is a warning, and harms no child', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const { statuses } = await plant({ children: [worker('a')] }, { onEvent: fail, inspect: fail });
    expect(statuses()).toEqual({ a: 'running' });
    expect(warn.mock.calls.map(([text]) => text)).toEqual(
      expect.arrayContaining(['inspect failed on root/a', 'onEvent failed on child.started of root/a']),
    );
  });
});
