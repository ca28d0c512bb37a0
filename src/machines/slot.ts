/**
 * Keeps one worker process for completions. It is `ready` only when it is known to hold nothing of a former caller.
 * A worker that failed, timed out or was aborted is never asked again. The contract is specs/pool.md.
 */
import { assign, setup } from 'xstate';
import { task, unprovided, watcher } from './effects.js';

export const QUICK_TRIES = 5;
/** A CLI's memory grows with use, so each is replaced after this many answers. */
export const MAX_USES = 250;
/** After this many workers in a row have died as soon as they were ready, a launch alone proves nothing. */
export const MAX_EARLY_DEATHS = 10;

export interface SlotInput {
  /** Keeps a worker at all times, rather than only while there is demand. */
  standing: boolean;
}

export type SlotEvent = { type: 'slot.wake' | 'job.assigned' | 'worker.exited' };

export const slotMachine = setup({
  types: {
    input: {} as SlotInput,
    context: {} as SlotInput & { failures: number; earlyDeaths: number; uses: number; cause?: string },
    events: {} as SlotEvent,
  },
  actors: { launch: task(), watchExit: watcher(), answer: task(), clear: task(), close: task() },
  guards: {
    hasJob: unprovided as () => boolean,
    canServeJob: unprovided as () => boolean,
    isStanding: ({ context }) => context.standing,
    isWornOut: ({ context }) => context.uses >= MAX_USES,
    isFlapping: ({ context }) => context.earlyDeaths >= MAX_EARLY_DEATHS,
  },
  delays: {
    clearTimeout: 15_000,
    keepWarm: 300_000,
    steady: 5000,
    backoff: ({ context }) => (context.failures > QUICK_TRIES ? 60_000 : 500 * 2 ** (context.failures - 1)),
  },
  actions: {
    reportLaunchFailure: unprovided as (_: unknown, params: { error: unknown }) => void,
    countFailure: assign(({ context }, { error }: { error: unknown }) => ({
      failures: context.failures + 1,
      cause: error instanceof Error ? error.message : String(error),
    })),
    countDeath: assign({ earlyDeaths: ({ context }) => context.earlyDeaths + 1 }),
    forgetFaults: assign({ failures: 0, earlyDeaths: 0, cause: undefined }),
  },
}).createMachine({
  id: 'slot',
  context: ({ input }) => ({ ...input, failures: 0, earlyDeaths: 0, uses: 0 }),
  initial: 'cold',
  states: {
    cold: {
      always: [
        { guard: 'isStanding', target: 'starting' },
        { guard: 'hasJob', target: 'starting' },
      ],
      on: { 'slot.wake': 'starting' },
    },
    starting: {
      entry: assign({ uses: 0 }),
      invoke: {
        src: 'launch',
        onDone: [
          { guard: 'isFlapping', target: 'ready' },
          { target: 'ready', actions: assign({ failures: 0, cause: undefined }) },
        ],
        onError: {
          target: 'degraded',
          actions: [
            { type: 'countFailure', params: ({ event }) => event },
            { type: 'reportLaunchFailure', params: ({ event }) => event },
          ],
        },
      },
    },
    degraded: {
      always: { guard: ({ context }) => !context.standing, target: 'cold' },
      after: { backoff: 'starting' },
    },
    ready: {
      invoke: { src: 'watchExit' },
      always: [
        { guard: 'canServeJob', target: 'busy' },
        { guard: 'hasJob', target: 'retiring' },
      ],
      after: {
        steady: { actions: 'forgetFaults' },
        keepWarm: { guard: ({ context }) => !context.standing, target: 'retiring' },
      },
      on: { 'job.assigned': {}, 'worker.exited': { target: 'retiring', actions: 'countDeath' } },
    },
    busy: {
      entry: ['forgetFaults', assign({ uses: ({ context }) => context.uses + 1 })],
      invoke: {
        src: 'answer',
        onDone: [{ guard: 'isWornOut', target: 'retiring' }, { target: 'clearing' }],
        onError: 'retiring',
      },
    },
    clearing: {
      invoke: { src: 'clear', onDone: 'ready', onError: 'retiring' },
      after: { clearTimeout: 'retiring' },
    },
    retiring: {
      invoke: {
        src: 'close',
        onDone: [
          {
            guard: 'isFlapping',
            target: 'degraded',
            actions: {
              type: 'countFailure',
              params: { error: 'The CLI keeps ending just after it starts.' },
            },
          },
          { target: 'cold' },
        ],
      },
    },
  },
});
