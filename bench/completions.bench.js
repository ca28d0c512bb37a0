import { execFile } from 'node:child_process';

import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { query, startup } from '@anthropic-ai/claude-agent-sdk';
import { descendantsOf } from '../dist/terminal/processes.js';
import { atRest, CODEX, HEADLESS, POOL } from '../tests/completions/support.js';
import { World } from '../tests/support/world.js';
import { bareCli } from './bare-cli.js';
import { post, residentMb, sideBySide, timed } from './measure.js';

const COLD = 'cold `claude -p`';
const PROMPT = 'How is it going?';
const CALLERS = 64;
const CALLS = 5000;
const WARM_UP_CALLS = 1000;

export default async function* () {
  yield* oneAtATime();
  yield* underLoad();
}

/** Each CLI goes on clearing or exiting after its answer, which must not be charged to the next. */
const rested = (work) => () => pause(250).then(() => timed(work));

function expectEcho(reply, prompt = PROMPT) {
  if (reply?.trim() !== `echo: ${prompt}`) throw new Error(`"${prompt}" was answered with "${reply}"`);
}

async function ask(world, adapter, prompt = PROMPT) {
  expectEcho((await post(world, '/completions', { prompt, adapter })).text, prompt);
}

/** The other ways to ask the same Claude Code, each as it comes. The SDK is timed to its result, not to its exit. */
function yardsticks(world) {
  const binary = world.sandbox.frameworkBinaryPaths['claude-code'];
  const where = { cwd: world.workspace, env: { ...world.env, ...world.sandbox.frameworkEnv['claude-code'] } };
  const options = { ...where, pathToClaudeCodeExecutable: binary };
  const untilResult = async (ask) => {
    await pause(250);
    const start = performance.now();
    let took;
    for await (const { type, result } of ask()) {
      if (type !== 'result') continue;
      took = performance.now() - start;
      expectEcho(result);
    }
    return took;
  };
  return {
    cold: rested(async () => {
      const run = promisify(execFile)(binary, ['-p'], where);
      run.child.stdin.end(PROMPT);
      expectEcho((await run).stdout);
    }),
    sdk: () => untilResult(() => query({ prompt: PROMPT, options })),
    warmSdk: () => startup({ options }).then((warm) => untilResult(() => warm.query(PROMPT))),
  };
}

async function* oneAtATime() {
  const world = await World.start({ pool: { size: 2 } });
  try {
    const others = yardsticks(world);
    const through = (adapter) => rested(() => ask(world, adapter));
    // A worker serves 250 callers, so it is measured once its code has been compiled.
    for (let n = 0; n < 30; n++)
      await Promise.all([ask(world, HEADLESS), atRest(world, POOL).then(() => ask(world, POOL))]);
    const [cold, headless, sdk, pool, warmSdk] = await sideBySide(
      [others.cold, through(HEADLESS), others.sdk, through(POOL), others.warmSdk],
      { rounds: 15, warmUp: 2 },
    );
    const work = 'Completion over HTTP, headless';
    yield { work, ours: headless, yardstick: COLD, theirs: cold, goal: '≤ 0.1×' };
    yield { work, ours: headless, yardstick: 'Agent SDK, pre-warmed', theirs: warmSdk, goal: '≤ 0.5×' };
    yield { work, ours: headless, yardstick: 'Agent SDK, `query()`', theirs: sdk };
    yield {
      work: 'Completion over HTTP, REPL pool',
      ours: pool,
      yardstick: COLD,
      theirs: cold,
      goal: '≤ 0.35×',
    };

    // The next spare boots after each new topic, and must not slow either side.
    const withSpare = (work) => async (round) => {
      await world.actor('spare-session', 'ready');
      await pause(500);
      return work(round);
    };
    const newTopic = (round) =>
      timed(async () =>
        expectEcho((await post(world, `/topics/t${round}/messages?wait=true`, { text: PROMPT })).reply),
      );
    const bare = await bareCli(world, 'claude-code');
    const firstPaste = async () => {
      await bare.open();
      await pause(500);
      return timed(() => bare.turn(PROMPT)).finally(bare.exit);
    };
    const contenders = [newTopic, others.cold, firstPaste].map(withSpare);
    const [ours, theirs, floor] = await sideBySide(contenders, { rounds: 9, warmUp: 1 }).finally(bare.close);
    const first = { work: 'First reply in a new topic', ours };
    yield { ...first, yardstick: COLD, theirs, goal: '≤ 0.5×' };
    yield { ...first, yardstick: 'first bare paste into a booted CLI', theirs: floor };
  } finally {
    await world.close();
  }
}

/** The memory of the daemon, and of every adapter's processes together. */
async function memoryOf(world) {
  const slots = (await world.get('/adapters')).flatMap(({ slots }) => slots.flatMap(({ pid }) => pid ?? []));
  const helpers = (await Promise.all(slots.map((pid) => descendantsOf(pid)))).flat().map(({ pid }) => pid);
  const sizeOf = (pid) => {
    try {
      return residentMb(pid);
    } catch {
      // A worker that has been retired since it was listed.
      return 0;
    }
  };
  const clis = [...slots, ...helpers].reduce((sum, pid) => sum + sizeOf(pid), 0);
  return { daemon: residentMb(world.address.pid), clis };
}

async function* underLoad() {
  const world = await World.start({ pool: { size: 1 }, completions: { concurrency: 2 } });
  try {
    let mixed = 0;
    world.when('', ({ said, body }) => {
      if (body.match(/call-\d+/g).some((word) => word !== said)) mixed++;
      return { text: `echo: ${said}` };
    });
    const samples = [];
    let sent = 0;
    const caller = async (_, n) => {
      while (sent < CALLS) {
        const call = ++sent;
        const adapter = [HEADLESS, POOL, CODEX][n % 3];
        await ask(world, adapter, `call-${call}`);
        if (call % 50 === 0) samples.push({ call, ...(await memoryOf(world)) });
      }
    };
    await Promise.all(Array.from({ length: CALLERS }, caller));
    if (mixed > 0) throw new Error(`${mixed} requests held another caller's text`);

    // Workers grow until they are replaced, so peaks are compared.
    const peak = (part, from, to) =>
      Math.max(...samples.filter(({ call }) => call > from && call <= to).map((sample) => sample[part]));
    const middle = (WARM_UP_CALLS + CALLS) / 2;
    for (const [part, name] of Object.entries({ daemon: "the daemon's", clis: "the CLIs'" })) {
      yield {
        work: `64 callers, 5,000 calls, each answered with its own text: ${name} peak memory over the last 2,000`,
        ours: peak(part, middle, CALLS),
        yardstick: 'the 2,000 before',
        theirs: peak(part, WARM_UP_CALLS, middle),
        unit: 'MB',
        goal: '≤ 1.1×',
      };
    }
  } finally {
    await world.close();
  }
}
