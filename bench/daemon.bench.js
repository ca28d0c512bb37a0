import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { openDatabase } from '../dist/store/database.js';
import { COPPICE, FRAMEWORKS, gate, World } from '../tests/support/world.js';
import { cpuMs, residentMb, sideBySide, timed } from './measure.js';

export default async function* () {
  yield* commandsAndIdling();
  yield* accepting();
  yield* largeStore();
}

async function* commandsAndIdling() {
  const world = await World.start({ pool: undefined, canaries: undefined });
  for (let n = 0; n < 10; n++) await world.say(`t${n}`, 'hello', { framework: FRAMEWORKS[n % 2] });
  const node =
    (...args) =>
    () =>
      timed(() => execFileSync(process.execPath, args, { env: world.env }));
  const commands = [['--help'], ['status'], ['send', 't0', '/status']];
  const [theirs, ...times] = await sideBySide(
    [node('-e', '0'), ...commands.map((args) => node(COPPICE, ...args))],
    { rounds: 21 },
  );
  for (const [n, ours] of times.entries()) {
    yield { work: `\`coppice ${commands[n][0]}\``, ours, yardstick: '`node -e 0`', theirs, goal: '≤ 3×' };
  }

  const { pid } = world.address;
  // V8 collects garbage once when a process falls idle.
  await pause(40_000);
  const before = cpuMs(pid);
  await pause(20_000);
  yield {
    work: 'Idle with 10 sessions',
    ours: cpuMs(pid) - before,
    yardstick: 'one core',
    theirs: 20_000,
    goal: '≤ 0.005×',
  };
  yield {
    work: 'Its memory',
    ours: residentMb(pid),
    yardstick: 'the goal',
    theirs: 130,
    unit: 'MB',
    goal: '≤ 1×',
  };
  await world.close();
}

async function* accepting() {
  const world = await World.start();
  world.when('', () => gate());
  await world.post('t', 'hold the agent');
  await world.asked('hold the agent');
  const bare = fork(new URL('bare-server.js', import.meta.url), [join(world.root, 'bare.db')]);
  const [bareUrl] = await once(bare, 'message');

  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${world.address.token}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ text: 'x'.repeat(500) });
  const client = async (url) => {
    for (let n = 0; n < 150; n++) {
      const [response] = await once(
        request(`${url}/topics/t/messages`, { method: 'POST', agent, headers }).end(body),
        'response',
      );
      if (response.statusCode !== 202) throw new Error(`${url} answered ${response.statusCode}`);
      await once(response.resume(), 'end');
    }
  };
  const rate = (url) => async () =>
    (32 * 150) / (await timed(() => Promise.all(Array.from({ length: 32 }, () => client(url)))));
  const [ours, theirs] = await sideBySide([world.address.url, bareUrl].map(rate), { rounds: 5, warmUp: 2 });
  yield {
    work: 'Durable accept, 32 clients',
    ours,
    yardstick: 'bare Fastify with group commit',
    theirs,
    unit: 'k/s',
    goal: '≥ 0.5×',
  };
  agent.destroy();
  bare.kill();
  await world.close();
}

async function* largeStore() {
  const worlds = [await World.create(), await World.create()];
  openDatabase(join(worlds[0].home, 'coppice.db'))
    .exec(`
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
      INSERT INTO topics (name) SELECT 'topic ' || i FROM n;
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
      INSERT INTO messages (id, topicId, kind, origin, status, createdAt, endedAt, text, reply)
      SELECT printf('%018d', i), 1 + i % 10000, 'prompt', 'sender', 'answered', i, i, hex(randomblob(40)), hex(randomblob(100)) FROM n`)
    .close();
  const starting = (world) => () => world.stop().then(() => timed(() => world.start()));
  const turn = (world) => () => pause(120).then(() => timed(() => world.say('topic 1', 'hello')));
  const memory = (world) => () => residentMb(world.address.pid);
  for (const [name, contender, rounds, unit] of [
    ['start-up', starting, 7],
    ['turn', turn, 31],
    ['memory', memory, 1, 'MB'],
  ]) {
    const [ours, theirs] = await sideBySide(worlds.map(contender), { rounds, warmUp: 2 });
    yield {
      work: `10,000 topics and 1,000,000 messages: ${name}`,
      ours,
      yardstick: 'an empty store',
      theirs,
      unit,
      goal: '≤ 1.2×',
    };
  }
  for (const world of worlds) await world.close();
}
