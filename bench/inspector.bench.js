import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as pause, setImmediate as yieldToLoop } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createMachine } from 'xstate';
import { reportSupervision } from '../dist/actors/supervision.js';
import { loadConfig } from '../dist/app/config.js';
import { createRuntime } from '../dist/app/runtime.js';
import { rootTree } from '../dist/app/tree.js';
import { openDatabase } from '../dist/store/database.js';
import { Store } from '../dist/store/index.js';
import { startSupervisor, supervisor } from '../dist/supervisors/index.js';
import { launchBrowser, newLink, openPage } from '../tests/support/browser.js';
import { World } from '../tests/support/world.js';
import { median, sideBySide, timed } from './measure.js';

const TOKEN = 'bench';
const headers = { authorization: `Bearer ${TOKEN}` };
/** More than a session makes in a turn. */
const TRANSITIONS_PER_TURN = 10;
const toggle = createMachine({
  initial: 'idle',
  states: { idle: { on: { flip: 'busy' } }, busy: { on: { flip: 'idle' } } },
});

export default async function* () {
  const world = await World.start();
  const turn = await warmTurn(world);
  yield* inThePage(world);
  await world.close();

  const empty = await World.create();
  const daemon = await inThisProcess(empty);
  yield await unwatched(daemon, turn);
  yield await stalledViewer(daemon);
  yield await crowdedPage(daemon);
  await daemon.root.stop();
  await empty.close();
}

async function* inThePage(world) {
  const browser = await launchBrowser();
  // Each in a new profile, so nothing is cached.
  const opening = (selector) => async () => {
    const page = await openPage(browser, 'about:blank');
    const link = await newLink(world);
    const took = await timed(() =>
      page.goto(link).then(() => page.waitForFunction((it) => document.querySelector(it), selector)),
    );
    await page.context().close();
    return took;
  };
  const [chart, tree] = await sideBySide(['.chart [aria-current]', '[role=treeitem]'].map(opening), {
    rounds: 5,
  });
  yield {
    work: "Inspector's link to a session's statechart",
    ours: chart,
    yardstick: 'to the tree',
    theirs: tree,
  };

  const page = await openPage(browser, await newLink(world));
  await page.getByRole('link', { name: 'Topics', exact: true }).click();
  const typed = async (round) => {
    await page.getByLabel('Message', { exact: true }).fill(`round ${round}`);
    await pause(300);
    return page.evaluate(sendAndAwait, `echo: round ${round}`);
  };
  const posted = () => pause(300).then(() => timed(() => world.say('t', 'hello')));
  const [ours, theirs] = await sideBySide([typed, posted], { rounds: 11, warmUp: 2 });
  yield {
    work: 'Warm turn from the inspector, to the reply on the page',
    ours,
    yardstick: 'over HTTP',
    theirs,
  };
  await browser.close();
}

/** Runs in the page. */
async function sendAndAwait(reply) {
  const start = performance.now();
  document.querySelector('.composer button').click();
  while (!document.querySelector('main').textContent.includes(reply))
    await new Promise(requestAnimationFrame);
  return performance.now() - start;
}

/** How long a real turn takes, and what it publishes. */
async function warmTurn(world) {
  await world.say('t', 'hello');
  const turn = () => pause(120).then(() => timed(() => world.say('t', 'How is it going?')));
  const [ms] = await sideBySide([turn], { rounds: 20, warmUp: 3 });
  const events = await world.events('>');
  await turn();
  await world.session('t', 'idle');
  return { ms, events };
}

/** The daemon's own tree, here, where actors can be added to it and its memory can be weighed. */
async function inThisProcess({ home, workspace, env }) {
  const store = new Store(openDatabase(join(home, 'coppice.db')));
  const runtime = await createRuntime(home, loadConfig(home, workspace, env), env, store);
  runtime.log.level = 'error';
  let url;
  const tree = rootTree(runtime, { token: TOKEN, onListening: (listening) => (url = listening) });
  const root = await startSupervisor(tree, { onEvent: reportSupervision(runtime) });
  await root.startChild(supervisor({ id: 'crowd', strategy: 'dynamic' }));
  const actors = [];
  const growTo = async (count) => {
    while (actors.length < count) {
      const start = (scope) => void actors.push(scope.run(toggle));
      await root.lookup('root/crowd').startChild({ id: `actor-${actors.length}`, start });
    }
  };
  return { url, root, bus: runtime.bus, actors, growTo };
}

// The cost is far below the noise of a real turn, so the turn's traffic is replayed past the recorder. The time
// includes the publishing and the transitions themselves.
async function unwatched({ bus, actors, growTo }, turn) {
  await growTo(1);
  const ROUNDS = 500;
  const replay = async () => {
    for (let round = 0; round < ROUNDS; round++) {
      for (const { subject, payload } of turn.events) bus.publish(`bench.replay.${subject}`, payload);
      for (let step = 0; step < TRANSITIONS_PER_TURN; step++) actors[0].send({ type: 'flip' });
      await yieldToLoop();
    }
  };
  const [ms] = await sideBySide([() => timed(replay)], { rounds: 11, warmUp: 2 });
  return {
    work: 'Inspector with no viewer, per turn, at most',
    ours: ms / ROUNDS,
    yardstick: 'warm turn',
    theirs: turn.ms,
    goal: '< 0.03×',
  };
}

async function stalledViewer({ url, bus }) {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const megabytes = () => {
    collect();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 1e6;
  };
  const [stream] = await once(get(`${url}/inspector/system`, { headers }), 'response');
  stream.on('error', () => {});
  const payload = { lines: Array(8).fill('x'.repeat(1000)) };
  const [batches, batchSize] = [40, 250];
  const before = megabytes();
  let peak = before;
  for (let batch = 0; batch < batches; batch++) {
    for (let index = 0; index < batchSize; index++) bus.publish('bench.replay.flood', payload);
    await pause(100);
    peak = Math.max(peak, megabytes());
  }
  stream.destroy();
  const theirs = (batches * batchSize * JSON.stringify(payload).length) / 1e6;
  return {
    work: 'Peak growth under a viewer that has stopped reading',
    ours: peak - before,
    yardstick: 'events published',
    theirs,
    unit: 'MB',
    goal: 'bounded: 8 MiB unsent',
  };
}

async function crowdedPage({ url, actors, growTo }) {
  const link = await (await fetch(`${url}/inspector/links`, { method: 'POST', headers })).json();
  const browser = await launchBrowser();
  const page = await openPage(browser, link.url);
  const churn = setInterval(
    () => actors[Math.floor(Math.random() * actors.length)].send({ type: 'flip' }),
    10,
  );
  const keyToPaint = async (count) => {
    await growTo(count);
    await page.goto(`${url}/#tree=root/crowd/actor-${count - 1}`);
    await page.locator('.chart svg').waitFor();
    await page.getByRole('tree').focus();
    const samples = [];
    for (let press = 0; press < 19; press++) {
      samples.push(await page.evaluate(pressUp));
      await pause(50);
    }
    return median(samples);
  };
  const theirs = await keyToPaint(20);
  const ours = await keyToPaint(2000);
  clearInterval(churn);
  await browser.close();
  return {
    work: 'Key to paint in a live tree of 2,000 actors',
    ours,
    yardstick: '20 actors',
    theirs,
    goal: '< 100 ms',
  };
}

/** Runs in the page. */
async function pressUp() {
  const selected = () => document.querySelector('[aria-selected=true]')?.id;
  const [start, before] = [performance.now(), selected()];
  document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowUp' }));
  while (selected() === before) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}
