/**
 * The shape of every sentinel that watches for something to go wrong. Off duty it holds no timer. On duty it
 * examines at intervals, and an examination may give a ladder of steps, which it climbs until the trouble has gone.
 * Going off duty abandons whatever is in hand.
 */
import { assign, setup } from 'xstate';
import { task } from './effects.js';

export interface Rung {
  /** Returns false, having done nothing, if the trouble has gone. */
  take(): Promise<boolean>;
  /** How long it is given to work before the next is taken. */
  graceMs: number;
}

export const sentinelMachine = setup({
  types: {
    input: {} as { checkMs: number },
    context: {} as { checkMs: number; ladder: Rung[] },
    events: {} as { type: 'duty.began' } | { type: 'duty.ended' },
  },
  actors: { examine: task<Rung[]>(), climb: task<boolean, Rung>() },
  delays: {
    check: ({ context }) => context.checkMs,
    grace: ({ context }) => context.ladder[0]?.graceMs ?? 0,
  },
}).createMachine({
  id: 'sentinel',
  context: ({ input }) => ({ ...input, ladder: [] }),
  initial: 'resting',
  on: { 'duty.ended': '.resting' },
  states: {
    resting: { on: { 'duty.began': 'watching' } },
    watching: { after: { check: 'examining' } },
    examining: {
      invoke: {
        src: 'examine',
        onDone: [
          {
            guard: ({ event }) => event.output.length > 0,
            target: 'acting',
            actions: assign({ ladder: ({ event }) => event.output }),
          },
          'watching',
        ],
      },
    },
    acting: {
      invoke: {
        src: 'climb',
        input: ({ context }) => context.ladder[0] as Rung,
        onDone: [
          { guard: ({ context, event }) => event.output && context.ladder.length > 1, target: 'verifying' },
          'watching',
        ],
      },
    },
    verifying: {
      after: {
        grace: { target: 'acting', actions: assign({ ladder: ({ context }) => context.ladder.slice(1) }) },
      },
    },
  },
});
