import { setTimeout as pause } from 'node:timers/promises';
import { FRAMEWORKS, World } from '../tests/support/world.js';
import { bareCli } from './bare-cli.js';
import { post, sideBySide, timed } from './measure.js';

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
    const bares = [await bareCli(world, framework), await bareCli(world, framework, { withOurHooks: true })];
    for (const bare of bares) await bare.open();
    // Each CLI goes on drawing and saving after a turn, which must not be charged to the other.
    const rested = (turn) => () => pause(120).then(() => timed(turn));
    for (const { name, text, rounds } of SIZES) {
      const say = () => post(world, '/topics/t/messages?wait=true', { text });
      const contenders = [say, ...bares.map((bare) => () => bare.turn(text))].map(rested);
      const [ours, theirs, hooked] = await sideBySide(contenders, { rounds, warmUp: 5 });
      const work = `${name} over HTTP, ${framework}`;
      yield { work, ours, yardstick: 'bare paste', theirs, goal: '≤ 1.3×' };
      yield { work, ours, yardstick: 'bare paste with our two hooks', theirs: hooked };
    }
    for (const bare of bares) bare.close();
    await world.close();
  }
}
