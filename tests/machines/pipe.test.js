import { expect, test } from 'vitest';
import { createActor, SimulatedClock } from 'xstate';
import { pipeMachine } from '../../src/machines/pipe.js';

const MINUTE = 60_000;

/** What happens in each of the next twelve minutes. */
function run(age, answeredAt) {
  const clock = new SimulatedClock();
  const log = [];
  let minute = 0;
  const machine = pipeMachine.provide({ actions: { giveUp: () => log.push(`given up at ${minute}`) } });
  const actor = createActor(machine, { clock, input: { ageMs: age * MINUTE } });
  actor.on('overdue', () => log.push(`warned at ${minute}`));
  actor.start();
  for (clock.increment(0); ++minute <= 12; clock.increment(MINUTE)) {
    if (minute === answeredAt) actor.send({ type: 'turn.ended' });
  }
  return log;
}

test.each([
  ['warns at 8 minutes and gives up at 10', 0, undefined, ['warned at 8', 'given up at 10']],
  ['counts the time before a restart', 9, undefined, ['warned at 0', 'given up at 1']],
  ['ends with its answer', 0, 9, ['warned at 8']],
])('a pipe %s', (_, age, answeredAt, expected) => expect(run(age, answeredAt)).toEqual(expected));
