import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRunning } from '../../dist/terminal/processes.js';
import { FRAMEWORKS, gate, until, World } from '../support/world.js';

const never = () => new Promise(() => {});
const YEARLY = '0 0 1 7 *';

let world;
beforeAll(async () => {
  world = await World.create((created) => {
    const other = join(created.root, 'other');
    mkdirSync(other);
    writeFileSync(join(other, 'CLAUDE.md'), 'Be brief.');
    return {
      workspaces: { other },
      stopGate: { mode: 'enforce', timeoutMs: 60_000 },
      notices: { gatherMs: 3_600_000 },
      jobs: {
        digest: { schedule: YEARLY, timezone: 'Asia/Tokyo', prompt: 'write the digest', topic: 'news' },
      },
    };
  });
  writeFileSync(join(world.workspace, 'PLAN.md'), '1. Lay the table.\n2. Cook.');
  judge('', { ground: 'work_complete' });
  await world.start();
});
afterAll(() => world.close());

const isJudge = ({ prompt }) => prompt.includes('An unattended coding agent has stopped');
const judge = (words, answer) =>
  world.when((request) => isJudge(request) && request.prompt.includes(words), {
    text: JSON.stringify(answer),
  });
const spawn = async (body) => (await world.http('/sessions/spawn', body)).body;
const ended = ({ id }) => world.get(`/runs/${id}?wait=true`);
const said = async (topic) =>
  (await world.messages(topic)).filter(({ origin }) => origin === 'coppice').map(({ reply }) => reply);
const flushed = async () => (await world.say('owner', '/flush')) && (await said('system')).join('\n');
const job = async (slug) => (await world.get('/jobs')).find((it) => it.slug === slug);
const writeJob = (slug, text) =>
  writeFileSync(
    join(world.home, 'jobs', `${slug}.json`),
    typeof text === 'string' ? text : JSON.stringify(text),
  );

describe.concurrent.each(FRAMEWORKS)('a run on %s', (framework) => {
  test('is sent back twice when it stops early, is then marked stuck, and gives up its seat [stop-gate-interceptor]', async () => {
    const goal = `make dinner with ${framework}`;
    judge(goal, { ground: 'plan_next_step', evidence: 'PLAN.md' });
    const { code, stdout } = await world.cli('run', goal, '--framework', framework, '--json');

    const run = JSON.parse(stdout);
    expect([code, run.status]).toEqual([1, 'stuck']);
    expect(run.reply).toContain('The plan in "PLAN.md" names the next step.');
    const rulings = (await world.get(`/topics/${run.topic}/findings`)).filter(
      (it) => it.sentinel === 'stop-gate',
    );
    expect(rulings.map(({ action }) => action)).toEqual(['force_allow', 'continue', 'continue']);
    expect(world.requests.filter((it) => isJudge(it) && it.prompt.includes(goal))).toHaveLength(2);
    expect(await said(run.topic)).toEqual([expect.stringMatching(`is stuck.*\nGoal: ${goal}`)]);
    await until(async () => !(await world.get('/sessions')).some(({ topic }) => topic === run.topic));
  });

  test('is reminded of its goal after a compaction in the middle of its turn [agentic-session-headless]', async () => {
    const goal = `a long job for ${framework}`;
    const steps = [
      { shell: 'true' },
      { shell: 'true', usage: { input: 990_000 } },
      { shell: 'true' },
      { shell: 'true' },
    ];
    world.when(
      (request) => request.body.includes(goal) && !isJudge(request),
      ({ compaction, body }) =>
        compaction
          ? { text: goal }
          : (steps.shift() ?? { text: `reminded: ${body.includes(`with this goal: ${goal}`)}` }),
    );
    const run = await ended(await spawn({ prompt: goal, framework, permissions: 'autonomous' }));
    expect(run).toMatchObject({ status: 'finished', reply: 'reminded: true' });
  });

  test('is stopped at its idle limit [idle-bound]', async () => {
    world.when('stare at the wall', never);
    const run = await ended(await spawn({ prompt: 'stare at the wall', framework, idleLimitMinutes: 0.02 }));
    expect(run.status).toBe('idle-limit');
    expect(await flushed()).toContain(`${run.topic} was stopped at its idle limit`);
  });
});

test.each([
  [{ prompt: 'x', framework: 'codex-cli', model: 'claude-opus-4' }, 'is not a model of codex-cli'],
  [{ prompt: 'x', workspace: 'constructor' }, "is not among the config's workspaces"],
  [{ prompt: 'x', timeLimitMinutes: 0 }, 'timeLimitMinutes'],
  [{ prompt: ' ' }, 'prompt: is empty'],
])('a run of %j is refused', async (request, cause) => {
  const { status, body } = await world.http('/sessions/spawn', request);
  expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
});

test('a chat turn is not judged, and missing instructions are reported', async () => {
  const run = spawn({ prompt: '/help me', framework: 'codex-cli', workspace: 'other' }).then(ended);
  await world.say('chat', 'just chatting');
  expect(await run).toMatchObject({ status: 'finished', reply: 'echo: /help me' });
  expect(world.requests.filter((it) => isJudge(it) && it.prompt.includes('just chatting'))).toEqual([]);
  await until(async () => (await flushed()).includes('Codex has not loaded AGENTS.md'));
});

test('a run lasts until its subagents are done, and ends with the answer that follows', async () => {
  const subagent = gate();
  const delegate = {
    tool: 'Agent',
    input: { description: 'part', prompt: 'do the part', subagent_type: 'general-purpose' },
  };
  world.when('hand it out', ({ toolResults }) =>
    toolResults.length > 0 ? { text: 'handed out' } : delegate,
  );
  world.when(
    ({ said }) => said === 'do the part',
    () => subagent.then(() => ({ text: 'part done' })),
  );
  world.when('Your background work has ended', { text: 'all done' });
  const run = await spawn({ prompt: 'hand it out', permissions: 'autonomous' });
  await world.asked('hand it out');
  const pane = await world.pane(run.topic);
  await until(async () =>
    (await world.terminal.look(pane)).lines.join().includes('Waiting for 1 background agent'),
  );
  subagent.open();
  expect(await ended(run)).toMatchObject({ status: 'finished', reply: 'all done' });
});

test('the owner is told when a run waits for an approval', async () => {
  world.when('leave a mark', { shell: 'touch mark' });
  const run = await spawn({ prompt: 'leave a mark' });
  const { id } = await world.approval(run.topic);
  expect(await flushed()).toContain(`${run.topic} waits for approval ${id}`);
  await world.http(`/approvals/${id}`, { decision: 'allow' });
  expect((await ended(run)).status).toBe('finished');
});

test('the gate fails open on invented evidence, and has a kill switch', async () => {
  const evaluate = async (reply) =>
    (await world.http('/internal/stop-gate/evaluate', { topic: 'chat', reply })).body;
  judge('made up', { ground: 'plan_next_step', evidence: 'NOWHERE.md' });
  expect(await evaluate('made up')).toEqual({ mode: 'enforce', decision: 'allow', ground: 'bad_evidence' });

  const killSwitch = join(world.home, 'stop-gate.off');
  writeFileSync(killSwitch, '');
  expect(await evaluate('made up')).toEqual({ mode: 'off', decision: 'allow', ground: 'off' });
  rmSync(killSwitch);
});

test('`coppice jobs` lists a job and runs it, and the result goes to its topic', async () => {
  expect((await world.cli('jobs')).stdout).toMatch(
    /digest +0 0 1 7 \* Asia\/Tokyo +medium +idle +\d{4}-06-30/,
  );
  const release = gate();
  world.when(
    ({ said }) => said === 'write the digest',
    () => release.then(() => ({ text: 'the digest' })),
  );
  expect((await world.cli('jobs', 'run', 'digest')).code).toBe(0);
  expect((await world.http('/jobs/digest/run', {})).status).toBe(409);
  release.open();
  expect((await world.http('/jobs/nothing/run', {})).status).toBe(404);
  expect(await until(async () => (await said('news'))[0])).toMatch(/has finished[\s\S]*\n\nthe digest$/);
  expect(await job('digest')).toMatchObject({ state: 'idle', last: { outcome: 'finished' } });
});

test('a job file is taken up as it is saved, and a bad one is named until it is mended', async () => {
  const degraded = async () => (await world.get('/status')).degraded.find(({ part }) => part === 'jobs');
  writeJob('tick', { schedule: 'soon', timezone: 'Mars/Olympus', script: 'true' });
  expect((await until(degraded)).cause).toMatch(
    /tick\.json: schedule: is not a cron.*timezone: is not a time zone/,
  );

  writeJob(
    'tick',
    '{"schedule": "* * * * * *", /* each second */ "gate": "true", "script": "cat PLAN.md", "topic": "ticks"}',
  );
  expect(await until(async () => (await said('ticks'))[0])).toContain('Lay the table.');
  expect(await degraded()).toBeUndefined();
  rmSync(join(world.home, 'jobs', 'tick.json'));
});

test("a killed daemon loses no deadline or notice, and its job's script ends with it", async () => {
  world.when('go on for ever', never);
  const stopped = await spawn({ prompt: 'go on for ever, 1' });
  writeJob('slow', { schedule: YEARLY, script: 'sleep 600 & echo $! > slow.pid; wait', topic: 'slow' });
  await world.http('/jobs/slow/run', {});
  const pidFile = join(world.workspace, 'slow.pid');
  const pid = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8')));
  await world.asked('go on for ever, 1');
  const early = await ended(await spawn({ prompt: 'go on for ever, 2', timeLimitMinutes: 0.0001 }));
  const late = await spawn({ prompt: 'go on for ever, 3', timeLimitMinutes: 0.02 });

  await world.kill();
  await until(() => !isRunning(pid) && Date.now() > late.deadline);
  await world.start();

  expect((await ended(late)).status).toBe('time-limit');
  expect(await said(late.topic)).toHaveLength(1);
  expect((await world.cli('runs', 'stop', stopped.id)).stdout).toBe(`${stopped.topic}: stopped\n`);
  expect(await said('slow')).toEqual([expect.stringContaining('the daemon stopped while it ran')]);
  expect((await flushed()).split(`${early.topic} was stopped at its time limit`)).toHaveLength(2);
  expect((await world.say('owner', '/flush')).reply).toBe('No notices are waiting.');
});
