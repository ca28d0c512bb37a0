import type { Call } from '../../bus/index.js';
import { Refusal } from '../../policies/refusal.js';
import { DOCTOR_LIMIT_MS, LIFELINE_VERBS, type LifelineVerb } from '../../policies/revival.js';
import type { Command } from './command.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'lifeline.ask': Call<{ verb: LifelineVerb }, string>;
  }
}

export const lifeline: Command = {
  argument: `[${LIFELINE_VERBS.join('|')}]`,
  summary: 'Show or restart the daemon, or have its crashes explained',
  run({ bus }, _topic, argument) {
    const verb = LIFELINE_VERBS.find((known) => known === (argument.toLowerCase() || 'status'));
    if (!verb) throw new Refusal('bad_argument', `Use /lifeline ${LIFELINE_VERBS.join(', ')}.`);
    return bus.request('lifeline.ask', { verb }, { timeout: DOCTOR_LIMIT_MS });
  },
};
