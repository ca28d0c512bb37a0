import { execFile } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { FRAMEWORKS, gate, until, World } from '../tests/support/world.js';
import { bareCli } from './bare-cli.js';
import { sideBySide, timed } from './measure.js';

const RESUME = { 'claude-code': (id) => ['--resume', id], 'codex-cli': (id) => ['resume', id] };
/** Those that every daemon loads. */
const DEPENDENCIES = ['xstate', '@xstate/store', 'execa', 'pino', 'better-sqlite3', 'fastify', 'zod'];
const PANES = 10;

/** Both sides are timed until the model has a request from the resumed conversation. */
async function agentRecovery(framework) {
  const world = await World.start({ framework });
  let asked;
  const nextRequest = (answer) => (asked = Object.assign(gate(), { answer }));
  world.when('', (request) => {
    asked.open({ ...request, at: performance.now() });
    return asked.answer ?? { text: 'Fine.' };
  });

  const bare = await bareCli(world, framework);
  await bare.open();
  nextRequest();
  await bare.turn('hello');
  const { conversation } = await asked;

  const killed = async () => {
    nextRequest(gate());
    const id = await world.post('t', 'work');
    await asked;
    const { pid } = await world.session('t', 'busy');
    await pause(300);
    nextRequest();
    const start = performance.now();
    process.kill(pid, 'SIGKILL');
    await world.ended('t', id);
    return (await asked).at - start;
  };
  const resumed = async () => {
    bare.exit();
    await pause(600);
    nextRequest();
    const start = performance.now();
    await bare.open(...RESUME[framework](conversation));
    await bare.turn('carry on');
    return (await asked).at - start;
  };
  const [ours, theirs] = await sideBySide([killed, resumed], { rounds: 5, warmUp: 1 });
  bare.close();
  await world.close();
  const work = `SIGKILL of the agent to working again, ${framework}`;
  return { work, ours, yardstick: 'bare resume and paste', theirs, goal: '≤ 1.5×' };
}

async function daemonRestart() {
  const world = await World.start();
  for (let topic = 0; topic < PANES; topic++) await world.say(`t${topic}`, 'hello');
  const restarted = () =>
    timed(async () => {
      const { pid } = world.address;
      process.kill(pid, 'SIGKILL');
      await until(() => (world.address?.pid ?? pid) !== pid);
      await until(
        async () => (await world.get('/sessions')).filter(({ state }) => state === 'idle').length === PANES,
      );
    });
  const args = ['--input-type=module', '-e', DEPENDENCIES.map((name) => `import '${name}';`).join('')];
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const imported = () => timed(() => promisify(execFile)(process.execPath, args, { cwd }));
  const rested = (work) => () => pause(300).then(work);
  const [ours, theirs] = await sideBySide([rested(restarted), rested(imported)], { rounds: 7, warmUp: 1 });
  await world.close();
  const work = `SIGKILL of the daemon to serving, with ${PANES} panes`;
  return { work, ours, yardstick: 'Node importing its dependencies', theirs, goal: '≤ 4×' };
}

export default async function* () {
  for (const framework of FRAMEWORKS) yield agentRecovery(framework);
  yield daemonRestart();
}
