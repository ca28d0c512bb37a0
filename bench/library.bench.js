import { connect } from '@nats-io/transport-node';
import { createActor, createMachine } from 'xstate';
import { Bus } from '../dist/bus/index.js';
import { startSupervisor, supervisor } from '../dist/supervisors/index.js';
import { NatsServer } from '../tests/support/cluster.js';
import { sideBySide, timed } from './measure.js';

const ROUNDS = { rounds: 7, warmUp: 2 };

/** Thousands a second. */
const rate = (count, work) => async () => count / (await timed(() => work(count)));

export default async function* () {
  const server = await new NatsServer().start();
  const nats = await connect({ servers: server.url });
  const bus = new Bus();
  const payload = 'x'.repeat(128);
  for (let n = 0; n < 1000; n++) {
    bus.subscribe(`other.${n}.*`, () => {});
    nats.subscribe(`other.${n}.*`, { callback() {} });
  }
  bus.subscribe('tick.*', () => {});
  nats.subscribe('tick.*', { callback() {} });
  bus.serve('echo', (text) => text);
  nats.subscribe('echo', { callback: (_, message) => message.respond(message.data) });

  const publishing = (client) =>
    rate(50_000, (count) => {
      for (let n = 0; n < count; n++) client.publish(`tick.${n % 100}`, payload);
      return client.flush();
    });
  const requesting = (client) =>
    rate(2000, async (count) => {
      for (let n = 0; n < count; n++) await client.request('echo', payload);
    });
  for (const [work, contender, goal] of [
    ['Bus publish', publishing, '≥ 2×'],
    ['Bus request and reply', requesting, '≥ 5×'],
  ]) {
    const [ours, theirs] = await sideBySide([bus, nats].map(contender), ROUNDS);
    yield { work, ours, yardstick: 'nats-server on loopback', theirs, unit: 'k/s', goal };
  }
  await nats.close();
  await server.close();

  const machine = createMachine({
    initial: 'up',
    states: {
      up: {
        on: {
          crash: {
            actions() {
              throw CRASH;
            },
          },
        },
      },
    },
  });
  const CRASH = new Error('crash');
  let actor;
  let onStarted = () => {};
  const child = {
    id: 'child',
    start(scope) {
      actor = scope.run(machine);
    },
  };
  const root = await startSupervisor(
    supervisor({ id: 'root', intensity: 1e6, period: 1, children: [child] }),
    {
      onEvent: ({ type }) => type === 'child.started' && onStarted(),
    },
  );
  const crashing = () =>
    timed(async () => {
      for (let n = 0; n < 5000; n++)
        await new Promise((resolve) => {
          onStarted = resolve;
          actor.send({ type: 'crash' });
        });
    });
  const bare = () =>
    timed(() => {
      for (let n = 0; n < 5000; n++) createActor(machine).start().stop();
    });
  const [ours, theirs] = (await sideBySide([crashing, bare], ROUNDS)).map((ms) => ms / 5);
  yield {
    work: 'Actor crash to restarted',
    ours,
    yardstick: 'bare XState stop and start',
    theirs,
    unit: 'µs',
    goal: '≤ 3×',
  };
  await root.stop();
}
