// Sends messages through three workers while workers and NATS are killed and links are cut, and then audits the
// outcome. Usage: node chaos/cluster.js [messages] [faults] [seed]
import { createHash } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { Cluster } from '../tests/support/cluster.js';
import { until } from '../tests/support/world.js';
import { auditTopic, Witness } from './audit.js';

const [messages = 120, faultCount = 12, seed = 1] = process.argv.slice(2).map(Number);
const LEASE_MS = 3000;
const PATIENCE_MS = 120_000;
const chance = (...words) =>
  createHash('sha256').update(`${seed} ${words}`).digest().readUInt32BE() / 2 ** 32;
const pick = (list, ...words) => list[Math.floor(chance(...words) * list.length)];

const cluster = await Cluster.start({ leaseMs: LEASE_MS });
const { daemon, nats } = cluster;
const nodes = ['ash', 'elm', 'oak'];
for (const node of nodes) await cluster.addWorker(node, { permissions: 'autonomous' });
const topics = ['0', '1', '2', '3'].map((name) => ({ name, accepted: [] }));
const witness = new Witness();
const faults = [];
const done = {};

daemon.when('', async (request) => {
  const message = witness.observe(request);
  await pause(chance('think', message) * 400);
  return { text: `done ${message}` };
});

/** Each lasts for anything up to two leases, so some topics stay where they are and some move. */
const FAULTS = {
  'worker killed': (worker, meanwhile) =>
    worker
      .kill()
      .then(meanwhile)
      .then(() => worker.start()),
  'link cut': async (worker, meanwhile) => {
    worker.link.cut();
    await meanwhile();
    worker.link.mend();
  },
  'NATS killed': (_, meanwhile) =>
    nats
      .kill()
      .then(meanwhile)
      .then(() => nats.start()),
};

async function wreak() {
  for (let n = 0; n < faultCount; n++) {
    await until(() => witness.seen.size > (n * messages) / (faultCount + 1), PATIENCE_MS);
    const kind = pick(Object.keys(FAULTS), 'kind', n);
    await FAULTS[kind](cluster.workers[pick(nodes, 'node', n)], () =>
      pause(chance('length', n) * 2 * LEASE_MS),
    );
    done[kind] = (done[kind] ?? 0) + 1;
  }
}

async function converse({ name, accepted }, index) {
  if (index % 2 === 1) await daemon.say(name, '/route codex-cli');
  for (let n = index; n < messages; n += topics.length) {
    const id = await daemon.post(name, `m${n}`);
    accepted.push(`m${n}`);
    await Promise.race([
      daemon.ended(name, id),
      pause(PATIENCE_MS).then(() => Promise.reject(new Error(`m${n} stalled`))),
    ]);
  }
}

/** A node owns a topic while it serves an agent that is at work on it. */
async function watchOwners(signal) {
  const working = async (node) => {
    const sessions = await cluster.workers[node].get('/sessions').catch(() => []);
    return sessions.filter(({ state }) => state === 'busy').map(({ topic }) => topic);
  };
  while (!signal.aborted) {
    for (const [first, second] of nodes.map((node, n) => [node, nodes[(n + 1) % nodes.length]])) {
      // The first is asked before and after the second, as the two cannot be asked at one instant.
      const [before, between, after] = [await working(first), await working(second), await working(first)];
      for (const topic of between.filter((it) => before.includes(it) && after.includes(it))) {
        faults.push(`two owners: ${first} and ${second} both worked on topic ${topic}`);
      }
    }
    await pause(50);
  }
}

const watching = new AbortController();
try {
  const owners = watchOwners(watching.signal);
  const outcomes = await Promise.allSettled([wreak(), ...topics.map(converse)]);
  watching.abort();
  await owners;
  faults.push(...outcomes.flatMap(({ reason }) => reason?.message ?? []));
  for (const { name, accepted } of topics) {
    const replies = (await daemon.messages(name)).flatMap(({ reply }) => reply ?? []);
    faults.push(
      ...auditTopic({ accepted, replies, seen: witness.seen }).map((fault) => `topic ${name}: ${fault}`),
    );
  }
  if (faults.length > 0)
    for (const { log } of [daemon, ...Object.values(cluster.workers)]) console.error(`${log.slice(-4000)}\n`);
} finally {
  await cluster.close();
}
const cutOff = [...witness.seen.values()].filter((record) => record.cutOff).length;
console.log(
  `Seed ${seed}: ${messages} messages through ${JSON.stringify(done)}. Turns cut off and taken up again: ${cutOff}.`,
);
console.log([...new Set(faults)].join('\n') || 'None lost, no reply doubled, never two owners.');
process.exit(faults.length > 0 ? 1 : 0);
