/** Trees on a simulated clock. After each test they are stopped, and no timer may be left. */
import { afterEach, beforeEach, expect, vi } from 'vitest';
import { createMachine } from 'xstate';
import { startSupervisor, supervisor } from '../../src/supervisors/index.js';

export const bug = new Error('bug');
export const CRASH = { type: 'crashed', error: bug };
export const NORMAL = { type: 'normal' };
export const SHUTDOWN = { type: 'shutdown' };
export const SHUTDOWN_WITH_DETAIL = { type: 'shutdown', detail: 'done for today' };
export const KILLED = { type: 'killed' };
export const GAVE_UP = { type: 'shutdown', detail: 'reached_max_restart_intensity' };

export const elapse = (ms) => vi.advanceTimersByTimeAsync(ms);
export const settle = () => elapse(0);
export const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const never = () => new Promise(() => {});
export function fail() {
  throw bug;
}

/** Ends for the reason that it is sent, and takes `stopsIn` ms over a shutdown. */
const obedient = createMachine({
  context: ({ input }) => input,
  initial: 'working',
  on: { exit: '.gone', crash: { actions: fail } },
  states: {
    working: {
      on: { shutdown: [{ guard: ({ context }) => context.stopsIn > 0, target: 'leaving' }, 'gone'] },
    },
    leaving: { after: { stopsIn: 'gone' } },
    gone: { type: 'final', output: ({ event }) => event.reason },
  },
}).provide({ delays: { stopsIn: ({ context }) => context.stopsIn } });

export function worker(id, { stopsIn = 0, ...spec } = {}) {
  return { id, start: (scope) => void scope.run(obedient, { input: { stopsIn } }), ...spec };
}

export const workers = (ids) => [...ids].map((id) => worker(id));

/** A worker whose starts fail when `shouldFail(attempt)`, counting from 1. */
export function flaky(id, shouldFail, spec) {
  let attempt = 0;
  return worker(id, {
    ...spec,
    start: (scope) => (shouldFail(++attempt) ? fail() : worker(id).start(scope)),
  });
}

const roots = [];

/** Starts a tree called `root`, which by default has restarts to spare. */
export function launch(spec, options) {
  const events = [];
  const starting = startSupervisor(supervisor({ id: 'root', intensity: 100, ...spec }), {
    onEvent: (event) => events.push(event),
    ...options,
  });
  starting.then((root) => roots.push(root)).catch(() => {});
  /** The events since the last call, as `started a` or `exited a killed`. */
  const story = () =>
    events.splice(0).map(({ type, id, reason }) => [type.split('.')[1], id, reason?.type].join(' ').trim());
  return { starting, story };
}

/** A started tree, with the story of its start already told. */
export async function plant(spec, options) {
  const { starting, story } = launch(spec, options);
  const root = await starting;
  story();
  const exit = (path, reason) => {
    root.actorAt(`root/${path}`).send(reason === CRASH ? { type: 'crash' } : { type: 'exit', reason });
    return settle();
  };
  const statuses = () => Object.fromEntries(root.whichChildren().map(({ id, status }) => [id, status]));
  const node = (id) => root.tree().children.find((child) => child.id === id);
  return { root, story, exit, statuses, node };
}

export function useSimulatedClock() {
  beforeEach(() => {
    vi.useFakeTimers();
  });
  afterEach(async () => {
    const stopped = Promise.all(roots.splice(0).map((root) => root.stop?.()));
    await elapse(60_000);
    await stopped;
    const timersLeft = vi.getTimerCount();
    vi.useRealTimers();
    vi.restoreAllMocks();
    expect(timersLeft).toBe(0);
  });
}
