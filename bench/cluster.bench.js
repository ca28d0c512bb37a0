import { setTimeout as pause } from 'node:timers/promises';
import { connect } from '@nats-io/transport-node';
import { Cluster } from '../tests/support/cluster.js';
import { World } from '../tests/support/world.js';
import { cpuMs, sideBySide, timed } from './measure.js';

const SEATS = 2;
const MODEL_MS = 1000;

export default async function* () {
  const cluster = await Cluster.start();
  const { daemon } = cluster;
  const local = await World.start();
  await cluster.addWorker('one', { maxSessions: SEATS });
  const turnIn = (world) => () => pause(120).then(() => timed(() => world.say('t', 'hello')));
  const client = await connect({ servers: cluster.nats.url });
  const overNats = async () => {
    await pause(120);
    const ended = client.subscribe('coppice.turn.*.ended', { max: 1 });
    return timed(async () => {
      await client.request('coppice.message.accept', JSON.stringify({ topic: 't', text: 'hello' }));
      await ended[Symbol.asyncIterator]().next();
    });
  };
  // Each agent has every other turn, so that their conversations grow alike.
  const contenders = [turnIn(daemon), turnIn(local), overNats, turnIn(local)];
  const [remote, here, published] = await sideBySide(contenders, { rounds: 50, warmUp: 5 });
  yield {
    work: 'Warm turn on a worker',
    ours: remote,
    yardstick: 'on the daemon',
    theirs: here,
    goal: 'under 15 ms more',
  };
  yield {
    work: 'The same, sent and followed over NATS',
    ours: published,
    yardstick: 'over HTTP',
    theirs: remote,
  };
  await client.close();
  await local.close();

  /** Keeps every seat busy, and returns the turns a second and the daemon's processor time for each. */
  async function saturate(topics) {
    for (const topic of topics) await daemon.say(topic, 'warm up');
    const mend = daemon.when('', () => pause(MODEL_MS, { text: 'Done.' }));
    const converse = async (topic) => {
      for (let turn = 0; turn < 8; turn++) await daemon.say(topic, 'think');
    };
    const before = cpuMs(daemon.address.pid);
    const ms = await timed(() => Promise.all(topics.map(converse)));
    mend();
    return {
      rate: (8 * topics.length * 1000) / ms,
      cost: (cpuMs(daemon.address.pid) - before) / (8 * topics.length),
    };
  }
  const one = await saturate(['t', 'a']);
  for (const node of ['two', 'three']) await cluster.addWorker(node, { maxSessions: SEATS });
  const three = await saturate(['t', 'a', 'b', 'c', 'd', 'e']);
  const work = `Three workers of ${SEATS} seats, with a ${MODEL_MS} ms model`;
  yield {
    work,
    ours: three.rate,
    yardstick: 'one worker',
    theirs: one.rate,
    unit: 'turns/s',
    goal: 'near 3×',
  };
  yield {
    work: "The daemon's processor time for a remote turn",
    ours: three.cost,
    yardstick: 'the model',
    theirs: MODEL_MS,
  };
  await cluster.close();
}
