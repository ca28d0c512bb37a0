// Works a daemon on its default settings for half an hour, or the minutes given, and exits with 1 if anything that
// should stay level has grown. There are more topics than seats, so sessions hibernate and resume throughout.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { processesOf } from '../chaos/kills.js';
import { FRAMEWORKS, World } from '../tests/support/world.js';
import { descriptors, median, residentMb } from './measure.js';

const minutes = Number(process.argv[2] ?? 30);
const TOPICS = 12;
const PERIODS = 6;
const MAX_GROWTH = 1.15;

const world = await World.start({ pool: undefined, canaries: undefined });
world.when('use a tool', { shell: 'echo done' });
const { pid } = world.address;

/** All but the store, which is meant to grow. */
function filesOfHome() {
  const entries = readdirSync(world.home, { recursive: true }).filter(
    (name) => !name.startsWith('coppice.db'),
  );
  return entries.map((name) => statSync(join(world.home, name), { throwIfNoEntry: false })?.size ?? 0);
}

const GAUGES = {
  'memory, MB': () => residentMb(pid),
  descriptors: () => descriptors(pid),
  processes: async () => (await processesOf(world)).length,
  'files in the home': () => filesOfHome().length,
  'their size, KB': () => filesOfHome().reduce((sum, size) => sum + size, 0) / 1000,
};

let rounds = 0;
async function work() {
  const number = rounds++;
  // Three turns in four go to two busy topics.
  const index = number % 4 === 0 ? (number / 4) % TOPICS : number % 2;
  const text = number % 101 === 100 ? '/clear' : `${number % 5 === 0 ? 'use a tool' : 'hello'} ${number}`;
  const id = await world.post(`t${index}`, text, { framework: FRAMEWORKS[index % 2] });
  const answering = new AbortController();
  const [turn] = await Promise.all([
    world.ended(`t${index}`, id).finally(() => answering.abort()),
    approveAll(answering.signal),
  ]);
  if (turn.status !== 'answered') throw new Error(`A turn went wrong: ${JSON.stringify(turn)}`);
  const completion = await world.http('/completions', { prompt: text.replace('use a tool', 'hello') });
  if (completion.status !== 200) throw new Error(`A completion went wrong: ${JSON.stringify(completion)}`);
}

async function approveAll(signal) {
  while (!signal.aborted) {
    for (const { id } of await world.get('/approvals'))
      await world.http(`/approvals/${id}`, { decision: 'allow' });
    await pause(100);
  }
}

console.log(`| Minute | Turns | ${Object.keys(GAUGES).join(' | ')} |\n|---|---|${'---|'.repeat(5)}`);
const rows = [];
try {
  for (let period = 1; period <= PERIODS; period++) {
    const samples = [];
    for (const end = Date.now() + (minutes * 60_000) / PERIODS; Date.now() < end; await pause(300)) {
      await work();
      samples.push(await Promise.all(Object.values(GAUGES).map((gauge) => gauge())));
    }
    rows.push(Object.keys(GAUGES).map((_, column) => median(samples.map((sample) => sample[column]))));
    console.log(
      `| ${(period * minutes) / PERIODS} | ${rounds} | ${rows.at(-1).map(Math.round).join(' | ')} |`,
    );
  }
} finally {
  await world.close();
}

// The first period is the warm-up.
const grown = Object.keys(GAUGES).filter((_, column) => rows.at(-1)[column] > rows[1][column] * MAX_GROWTH);
console.log(`The log took ${Math.round(world.log.length / rounds)} bytes a turn.`);
console.log(grown.length > 0 ? `Grown: ${grown.join(', ')}.` : 'Nothing has grown.');
process.exit(grown.length > 0 ? 1 : 0);
