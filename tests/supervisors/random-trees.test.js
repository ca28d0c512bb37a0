import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createMachine, fromCallback } from 'xstate';
import { Bus } from '../../src/bus/index.js';
import { startSupervisor, supervisor } from '../../src/supervisors/index.js';
import { elapse, fail, never, useSimulatedClock } from './harness.js';

useSimulatedClock();

const HOUR = 3_600_000;
const restart = fc.constantFrom('permanent', 'permanent', 'transient', 'temporary');
const ms = fc.constantFrom(0, 0, 10, 80);

const workerPlan = fc.record({
  restart,
  shutdown: fc.constantFrom(50, 200, 'brutal_kill'),
  preparesIn: ms,
  initializesIn: ms,
  stopsIn: ms,
  cleanupHangs: fc.constantFrom(false, false, false, true),
  failsOnStart: fc.constantFrom(0, 0, 2, 3),
});

const supervisorPlan = (depth) =>
  fc.record({
    restart,
    shutdown: fc.constantFrom('infinity', 'infinity', 60, 'brutal_kill'),
    strategy: fc.constantFrom('one_for_one', 'one_for_all', 'rest_for_one', 'dynamic'),
    intensity: fc.constantFrom(0, 2, 20, 20),
    children: fc.array(depth === 0 ? workerPlan : fc.oneof(workerPlan, supervisorPlan(depth - 1)), {
      minLength: 1,
      maxLength: 4,
    }),
  });

const blow = fc.record({
  kind: fc.constantFrom('crash', 'crashInner', 'finish', 'poison', 'kill', 'terminate', 'restart', 'add'),
  target: fc.nat(),
  added: workerPlan,
  pause: fc.constantFrom(0, 0, 5, 60, 500),
});

/** Builds specs whose workers hold one of each thing that could leak, and keeps count of them. */
class World {
  bus = new Bus();
  actors = new Set();
  callbacks = 0;
  occupied = new Set();
  overlaps = [];

  spec(plan, id) {
    if (!plan.children) return this.worker(plan, id);
    const children = plan.children.map((child, index) => this.spec(child, `n${index}`));
    return supervisor({ ...plan, id, children: plan.strategy === 'dynamic' ? [] : children });
  }

  worker(plan, id) {
    let starts = 0;
    const start = async (scope) => {
      const { path, signal } = scope;
      if (this.occupied.has(path)) this.overlaps.push(path);
      this.occupied.add(path);
      scope.defer(() => this.occupied.delete(path));
      if (plan.cleanupHangs) scope.defer(never);
      this.bus.subscribe(`poison.${path}`, fail, { signal, onError: scope.crash });
      scope.run(this.machine(plan));
      if (plan.preparesIn > 0) await new Promise((resolve) => setTimeout(resolve, plan.preparesIn));
      const timer = setInterval(() => {}, HOUR);
      scope.defer(() => clearInterval(timer));
      if (++starts === plan.failsOnStart) fail();
    };
    return { id, restart: plan.restart, shutdown: plan.shutdown, start };
  }

  machine({ initializesIn, stopsIn }) {
    const callback = fromCallback(() => {
      this.callbacks++;
      return () => this.callbacks--;
    });
    const crash = { actions: fail };
    const inner = createMachine({ invoke: { src: callback }, after: { [HOUR]: crash }, on: { crash } });
    return createMachine({
      invoke: [{ src: callback }, { id: 'inner', src: inner }],
      initial: 'initializing',
      on: { crash, finish: '.done', shutdown: '.stopping' },
      states: {
        initializing: { tags: 'initializing', after: { [initializesIn]: 'working' } },
        working: { after: { [HOUR]: crash } },
        stopping: { after: { [stopsIn]: 'done' } },
        done: { type: 'final' },
      },
    });
  }

  inspect = (_, { actorRef, event }) => {
    if (event?.type === 'xstate.init') this.actors.add(actorRef);
  };

  get activeActors() {
    return [...this.actors].filter((actor) => actor.getSnapshot().status === 'active').length;
  }

  strike(root, { kind, target, added }) {
    const nodes = flatten(root.tree());
    const { id, path, type } = nodes[1 + (target % (nodes.length - 1))] ?? nodes[0];
    const parent = root.lookup(path.slice(0, -id.length - 1));
    const actor = root.actorAt(path);
    if (kind === 'crash' || kind === 'finish') actor?.send({ type: kind });
    else if (kind === 'crashInner') actor?.getSnapshot().children.inner.send({ type: 'crash' });
    else if (kind === 'poison') this.bus.publish(`poison.${path}`, null);
    else if (kind === 'kill') root.kill(path);
    else if (kind === 'terminate') return parent?.terminateChild(id);
    else if (kind === 'restart') return parent?.restartChild(id);
    else
      return (type === 'supervisor' ? root.lookup(path) : parent)?.startChild(
        this.worker(added, `x${target % 3}`),
      );
  }
}

const flatten = (node) => [node, ...node.children.flatMap(flatten)];

test('random trees that are crashed at random settle, and leave no actor, timer or subscription', async () => {
  let exits = 0;
  const blows = fc.array(blow, { maxLength: 30, size: 'max' });
  const property = fc.asyncProperty(
    supervisorPlan(2),
    blows,
    fc.boolean(),
    async (plan, blows, settlesFirst) => {
      const world = new World();
      const onEvent = ({ type }) => type === 'child.exited' && exits++;
      const starting = startSupervisor(world.spec(plan, 'root'), { inspect: world.inspect, onEvent });
      await elapse(20_000);
      const root = await starting;

      const calls = [];
      for (const each of blows) {
        calls.push(world.strike(root, each));
        await (each.pause === 0 ? Promise.resolve() : elapse(each.pause));
      }
      if (settlesFirst) {
        await elapse(120_000);
        const nodes = flatten(root.tree());
        const working = nodes.filter(({ state }) => state === 'working').length;
        expect(nodes.filter(({ state }) => !['working', 'running', 'stopped'].includes(state))).toEqual([]);
        expect(world.activeActors).toBe(working * 4);
        expect(world.bus.subscriptionCount).toBe(working);
        expect(vi.getTimerCount()).toBe(working * 3);
      }

      calls.push(root.stop());
      await elapse(20_000);
      await Promise.all(calls);
      expect(world).toMatchObject({ callbacks: 0, occupied: new Set(), overlaps: [] });
      expect(world.activeActors).toBe(0);
      expect(world.bus.subscriptionCount).toBe(0);
      expect(vi.getTimerCount()).toBe(0);
    },
  );
  await fc.assert(property, { seed: 20_270_102, numRuns: 300 });
  expect(exits).toBeGreaterThan(1000);
});
