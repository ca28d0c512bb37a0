import { setTimeout as pause } from 'node:timers/promises';
import { FRAMEWORKS, World } from '../tests/support/world.js';
import { bareCli } from './bare-cli.js';
import { sideBySide, timed } from './measure.js';

const SIZES = [
  { name: 'Warm turn', text: 'How is it going?', rounds: 60 },
  {
    name: 'Warm turn of 20 KB',
    text: 'A line of a long message, 40 letters in.\n'.repeat(500).trim(),
    rounds: 12,
  },
];

export default async function* () {
  for (const framework of FRAMEWORKS) {
    const world = await World.start({ framework });
    world.when('', { text: 'Fine.' });
    await world.say('t', 'hello');
    const bare = await bareCli(world, framework);
    await bare.open();
    // Each CLI goes on drawing and saving after a turn, which must not be charged to the other.
    const rested = (turn) => () => pause(120).then(() => timed(turn));
    for (const { name, text, rounds } of SIZES) {
      const contenders = [rested(() => world.say('t', text)), rested(() => bare.turn(text))];
      const [ours, theirs] = await sideBySide(contenders, { rounds, warmUp: 5 });
      yield {
        work: `${name} over HTTP, ${framework}`,
        ours,
        yardstick: 'bare paste',
        theirs,
        goal: '≤ 1.3×',
      };
    }
    bare.close();
    await world.close();
  }
}
