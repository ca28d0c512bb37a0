// Sends messages to many topics on the real CLIs while the daemon, the agents and tmux are killed, and then audits
// the outcome. The seed fixes the plan: which kills, after which message, and what the model does with each.
import { createHash } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { readCrashes } from '../dist/app/lifeline/crash-log.js';
import { until, World } from '../tests/support/world.js';
import { auditTopic, Witness } from './audit.js';
import { processesOf, VICTIMS } from './kills.js';

/** The run is given up when the model has seen nothing new for this long. */
const STALL_MS = 90_000;
const KINDS = [...Array(4).fill('daemon'), ...Array(5).fill('agent'), 'tmux'];
const DEFAULTS = { messages: '100', kills: '20', topics: '4', seed: '1', channel: 'http' };

const { values: flags } = parseArgs({
  options: {
    ...Object.fromEntries(
      Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]),
    ),
    verbose: { type: 'boolean' },
  },
});
const [messages, kills, topicCount] = ['messages', 'kills', 'topics'].map((name) => {
  if (/^\d+$/.test(flags[name]) && (name === 'kills' || flags[name] > 0)) return Number(flags[name]);
  console.error(`--${name} takes a whole number${name === 'kills' ? '' : ' above 0'}.`);
  return process.exit(2);
});

/** In [0, 1), and the same for the same seed and words, whenever it is asked for. */
const chance = (...words) =>
  createHash('sha256').update(`${flags.seed} ${words}`).digest().readUInt32BE() / 2 ** 32;

const { default: openChannel } = await import(`./channels/${flags.channel}.js`);
const world = await World.create({ permissions: 'autonomous', pool: undefined, canaries: undefined });
const witness = new Witness();
const topics = Array.from({ length: Math.min(topicCount, messages) }, (_, index) => ({
  name: String(index),
  accepted: [],
}));
const killed = { daemon: 0, agent: 0, tmux: 0 };
const thinking = new Set();
const faults = [];
let givenUpCount = 0;
const startedAt = Date.now();
let progressAt = startedAt;
let isInterrupted = false;
process.on('SIGINT', () => (isInterrupted = true));

world.when('', async (request) => {
  const known = witness.seen.size;
  const message = witness.observe(request);
  if (witness.seen.size > known) progressAt = Date.now();
  thinking.add(message);
  await pause(chance('think', message) * 200);
  thinking.delete(message);
  const usesTool =
    chance('tool', message) < 0.2 && request.said === message && request.toolResults.length === 0;
  return usesTool ? { shell: 'sleep 0.2' } : { text: `done ${message}` };
});

async function reach(condition) {
  while (!(await condition())) {
    if (isInterrupted || Date.now() - progressAt > STALL_MS)
      throw new Error(isInterrupted ? 'interrupted' : 'stalled');
    await pause(25);
  }
}

async function converse({ name, accepted }, index) {
  if (index % 2 === 1) await channel.send(name, '/route codex-cli');
  for (let number = index; number < messages; number += topics.length) {
    // A short queue in each topic keeps messages arriving all through the kills.
    await reach(() => accepted.length < 2 || accepted.slice(-2).some((message) => witness.seen.has(message)));
    await channel.send(name, `m${number}`);
    accepted.push(`m${number}`);
  }
}

async function wreak() {
  for (let kill = 0; kill < kills; kill++) {
    await reach(() => witness.seen.size > (kill * messages) / (kills + 1));
    await pause(chance('delay', kill) * 300);
    const kind = KINDS[Math.floor(chance('kind', kill) * KINDS.length)];
    await reach(async () => {
      // Left to chance, few kills would fall while the model has a request.
      const isAimed = chance('aim', kill) < 0.5 && witness.seen.size < messages;
      const topic = isAimed && topics.find(({ accepted }) => accepted.some((sent) => thinking.has(sent)));
      const pid = (topic || !isAimed) && (await VICTIMS[kind](world, chance('victim', kill), topic?.name));
      try {
        return pid > 0 && process.kill(pid, 'SIGKILL');
      } catch {
        return false;
      }
    });
    killed[kind]++;
    world.log += `chaos: killed ${kind} at ${Date.now()}\n`;
  }
}

/** Waits until the topic has nothing left to do, and then audits it. */
async function audit({ name, accepted }) {
  let turns = [];
  await reach(async () => {
    const listed = await world.messages(name).catch(() => undefined);
    if (Array.isArray(listed)) turns = listed;
    return turns.every(({ endedAt }) => endedAt) && turns.some(({ text }) => text === accepted.at(-1));
  }).catch(() => {});
  const unanswered = turns.filter(({ status }) => status !== 'answered');
  const givenUp = unanswered.filter(({ error }) => error?.code === 'agent_crashed').map(({ text }) => text);
  givenUpCount += givenUp.length;
  if (flags.verbose) for (const turn of unanswered) console.error(turn);

  // A channel may deliver some time after a turn has ended.
  let found;
  await until(async () => {
    found = auditTopic({ accepted, replies: await channel.replies(name), seen: witness.seen, givenUp });
    return found.length === 0;
  }, 15_000).catch((error) => (found ??= [error.message]));
  faults.push(...found.map((fault) => `topic ${name}: ${fault}`));
}

async function auditProcesses() {
  const topicPanes = new Set(
    (await processesOf(world)).map(({ pane }) => /^t\d.*/.exec(pane)?.[0]).filter(Boolean),
  );
  if (topicPanes.size > topics.length) faults.push(`more panes than topics: ${[...topicPanes]}`);
  await world.cli('stop', '--all');
  await until(async () => (await processesOf(world)).length === 0, 5000).catch(() => {});
  for (const { pid, name } of await processesOf(world)) faults.push(`left over: ${name} (pid ${pid})`);
}

const channel = await openChannel(world);
try {
  await world.start();
  const outcomes = await Promise.allSettled([wreak(), ...topics.map(converse)]);
  faults.push(...new Set(outcomes.flatMap(({ reason }) => reason?.message ?? [])));
  await Promise.all(topics.map(audit));
  for (const { cause } of readCrashes(world.home))
    if (!cause.includes('SIGKILL')) faults.push(`the daemon died by itself: ${cause}`);
  await auditProcesses();
} finally {
  if (flags.verbose) console.error(world.log);
  await world.close();
  await channel.close?.();
}

const accepted = topics.flatMap((topic) => topic.accepted).length;
const cutOff = [...witness.seen.values()].filter((record) => record.cutOff).length;
console.log(
  `Seed ${flags.seed}: ${accepted} messages in ${topics.length} topics, in ${Math.round((Date.now() - startedAt) / 1000)} s.`,
);
console.log(`Kills: ${killed.daemon} of the daemon, ${killed.agent} of agents, ${killed.tmux} of tmux.`);
console.log(`Turns cut off and taken up again: ${cutOff}. Given up after repeated deaths: ${givenUpCount}.`);
console.log(faults.join('\n') || 'None lost, none repeated, no process left over.');
process.exit(faults.length > 0 ? 1 : 0);
