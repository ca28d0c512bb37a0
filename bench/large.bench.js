// Whether time grows in step with size: each large input beside one of a tenth its size, or none.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { FRAMEWORKS, World } from '../tests/support/world.js';
import { bytesRead, sideBySide, timed } from './measure.js';

const MEBIBYTE = 1024 * 1024;
const TRANSCRIPT_MB = 100;

export default async function* () {
  for (const framework of FRAMEWORKS) {
    const world = await World.start({ framework });
    world.when('', { text: 'Fine.' });
    yield await longMessage(world, framework);
    yield await longTranscript(world, framework);
    await world.close();
  }
}

async function longMessage(world, framework) {
  const sending = (bytes) => async () => {
    await world.say('long', '/clear');
    await pause(300);
    return timed(() => world.say('long', 'A line of thirty-two characters\n'.repeat(bytes / 32)));
  };
  const [ours, theirs] = await sideBySide([MEBIBYTE, MEBIBYTE / 10].map(sending), { rounds: 5, warmUp: 1 });
  return { work: `A 1 MiB message, ${framework}`, ours, yardstick: 'a tenth of it', theirs, goal: '≤ 10×' };
}

/** The file is padded with rows that the CLI passes over, and then lives through turns and restarts. */
async function longTranscript(world, framework) {
  await world.say('old', 'hello');
  await pause(1500);
  const db = new Database(join(world.home, 'coppice.db'), { readonly: true });
  const transcript = db.prepare('SELECT transcript FROM sessions ORDER BY topicId DESC').pluck().get();
  db.close();
  const padding = `${JSON.stringify({ type: 'padding', text: 'x'.repeat(10_000) })}\n`.repeat(100);
  for (let n = 0; n < TRANSCRIPT_MB; n++) appendFileSync(transcript, padding);

  const before = bytesRead(world.address.pid);
  for (const text of ['one', '/restart', 'two', '/restart', 'three']) {
    await world.say('old', text);
    await pause(1500);
  }
  return {
    work: `Read by the daemon in three turns and two resumes, ${framework}`,
    ours: (bytesRead(world.address.pid) - before) / 1e6,
    yardstick: 'the transcript',
    theirs: TRANSCRIPT_MB,
    unit: 'MB',
    goal: 'near 1×',
  };
}
