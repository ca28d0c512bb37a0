/** Bounds a one-reply session in time. Its age comes from the store, so a restart gives it no longer. */
import { emit, setup } from 'xstate';
import { unprovided } from './effects.js';

const WARN_MS = 8 * 60_000;
const KILL_MS = 10 * 60_000;

export const pipeMachine = setup({
  types: {
    input: {} as { ageMs: number },
    context: {} as { ageMs: number },
    events: {} as { type: 'turn.ended' },
    emitted: {} as { type: 'overdue' },
  },
  actions: { giveUp: unprovided as () => void },
  delays: {
    warning: ({ context }) => Math.max(0, WARN_MS - context.ageMs),
    limit: ({ context }) => Math.max(0, KILL_MS - Math.max(WARN_MS, context.ageMs)),
  },
}).createMachine({
  id: 'pipe',
  context: ({ input }) => input,
  initial: 'answering',
  on: { 'turn.ended': '.ended' },
  states: {
    answering: { after: { warning: 'overdue' } },
    overdue: { entry: emit({ type: 'overdue' }), after: { limit: { target: 'ended', actions: 'giveUp' } } },
    ended: { type: 'final' },
  },
});
