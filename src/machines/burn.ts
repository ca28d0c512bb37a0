/** One burning key, from its alert to the end of its hour. While this runs, the key is not reported again. */
import { setup } from 'xstate';
import { unprovided } from './effects.js';

export const VERIFY_MS = 5 * 60_000;
export const THROTTLE_MS = 60 * 60_000;

export const burnMachine = setup({
  guards: { isThrottled: unprovided as () => boolean, hasHalved: unprovided as () => boolean },
  delays: { verify: VERIFY_MS, hour: THROTTLE_MS },
  actions: { report: unprovided as (_: unknown, params: 'detected' | 'contained' | 'escalated') => void },
}).createMachine({
  id: 'burn',
  initial: 'detected',
  after: { hour: '.over' },
  states: {
    detected: {
      entry: { type: 'report', params: 'detected' },
      always: { guard: 'isThrottled', target: 'throttled' },
    },
    throttled: { after: { verify: [{ guard: 'hasHalved', target: 'contained' }, { target: 'escalated' }] } },
    contained: { entry: { type: 'report', params: 'contained' } },
    escalated: { entry: { type: 'report', params: 'escalated' } },
    over: { type: 'final' },
  },
});
