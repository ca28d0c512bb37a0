import { setTimeout as pause } from 'node:timers/promises';
import { World } from '../tests/support/world.js';
import { sideBySide, timed } from './measure.js';

const NAMES = ['stall', 'watchdog', 'promptGate', 'instructions', 'regrounding'];
const OFF = {
  sentinels: Object.fromEntries(NAMES.map((name) => [name, { enabled: false }])),
  stopGate: { mode: 'off' },
};

export default async function* () {
  const worlds = [await World.start(), await World.start(OFF)];
  // A CLI goes on drawing and saving after a turn, which must not be charged to the other.
  const turns = worlds.map((world) => () => pause(120).then(() => timed(() => world.say('t', 'Hello'))));
  const [ours, theirs] = await sideBySide(turns, { rounds: 50, warmUp: 5 });
  for (const world of worlds) await world.close();
  yield {
    work: 'Warm turn with the sentinels on',
    ours,
    yardstick: 'with them off',
    theirs,
    goal: '≤ 1.05×',
  };
}
