import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isRunning } from '../../dist/terminal/processes.js';
import { Cluster } from '../support/cluster.js';
import { gate, until } from '../support/world.js';

const PEER = { token: 'a-made-up-token-of-a-peer-agent' };
let cluster;
let daemon;
const nodeOf = async (topic) => (await daemon.session(topic, 'idle')).node;
/** Sends a message that the model holds, and resolves with its id and its session. */
async function hold(topic, text, answer = gate()) {
  const mend = daemon.when(text, () => mend() ?? answer);
  const id = await daemon.post(topic, text);
  await daemon.asked(text);
  return { ...(await daemon.session(topic, 'busy')), id };
}

describe('a daemon with two workers', () => {
  beforeAll(async () => {
    cluster = await Cluster.start({
      leaseMs: 60_000,
      peers: { ada: PEER },
      notices: { gatherMs: 10 },
      profiles: { closed: { webAccess: false } },
    });
    ({ daemon } = cluster);
  });
  afterAll(() => cluster.close());

  test('holds messages until a worker can run them', async () => {
    const id = await daemon.post('a', 'the word is larch');
    await expect
      .poll(async () => (await daemon.get('/status')).degraded)
      .toMatchObject([{ part: 'workers' }]);
    await cluster.addWorker('oak', { frameworks: ['claude-code'], permissions: 'autonomous' });
    expect((await daemon.ended('a', id)).reply).toBe('echo: the word is larch');
    expect(await daemon.get('/health')).toEqual({ status: 'ok' });
    expect(await daemon.terminal.list()).toEqual([]);
  });

  test('says that transcripts and branches are unsupported', async () => {
    expect((await daemon.get('/topics/a/transcript')).error.code).toBe('unsupported');
    expect((await daemon.say('a', '/rollback')).error.code).toBe('unsupported');
  });

  test("a worker that lacks a topic's profile does not run it under another", async () => {
    await daemon.say('a', '/profile closed');
    const id = await daemon.post('a', 'still there?');
    expect((await daemon.session('a', 'degraded')).cause).toContain('closed');
    await daemon.say('a', '/profile default');
    expect((await daemon.ended('a', id)).reply).toBe('echo: still there?');
  });

  test('places topics by free capacity and framework, and shows them all', async () => {
    await cluster.addWorker('elm', { telegram: { token: '1:made-up', apiRoot: daemon.address.url } });
    await daemon.say('b', 'hello');
    expect([await nodeOf('a'), await nodeOf('b')]).toEqual(['oak', 'elm']);
    await expect
      .poll(async () => (await daemon.cli('tree')).stdout)
      .toMatch(/node:oak.*topic:a.*node:elm.*topic:b/s);

    await daemon.say('a', '/route codex-cli');
    await daemon.say('a', 'and then?');
    expect(daemon.requests.at(-1)).toMatchObject({
      api: 'responses',
      prompt: expect.stringContaining('echo: the word is larch'),
    });
    expect(await nodeOf('a')).toBe('elm');
    expect(await cluster.workers.oak.terminal.list()).toEqual([]);
    await daemon.say('a', '/route claude-code');
  });

  test("asks about a peer's command though its worker is autonomous, and tells the owner", async () => {
    daemon.when('a favour', { shell: 'touch favour' });
    const { body } = await daemon.http('/bus/peer.message', { ...PEER, text: 'a favour' });
    const { id } = await daemon.approval('peer:ada:main');
    expect((await daemon.session('peer:ada:main', 'waiting')).node).toBe('oak');
    await expect.poll(async () => JSON.stringify(await daemon.messages('system'))).toContain(id);
    await daemon.http(`/approvals/${id}`, { decision: 'deny' });
    await daemon.ended('peer:ada:main', body.id);
    expect(existsSync(join(cluster.workers.oak.workspace, 'favour'))).toBe(false);
  });

  test('leaves runs, jobs and the chat to the daemon, which says where a screen is', async () => {
    const { elm } = cluster.workers;
    const kept = async (node) =>
      (await node.get('/tree')).children
        .filter(({ id }) => !id.startsWith('node:'))
        .flatMap(({ children }) => children.map(({ id }) => id))
        .filter((id) => ['runs', 'scheduler', 'telegram'].includes(id));
    expect([await kept(daemon), await kept(elm)]).toEqual([['runs', 'scheduler'], []]);
    expect((await elm.http('/sessions/spawn', { prompt: 'go' })).body.error.code).toBe('on_worker');
    expect((await daemon.say('b', '/screen')).reply).toContain('the worker elm');
  });

  test('carries approvals, /interrupt, /restart and turns typed at the worker', async () => {
    const { elm } = cluster.workers;
    daemon.when('risky', { shell: 'touch made' });
    const risky = await daemon.post('b', 'risky');
    await daemon.http(`/approvals/${(await daemon.approval('b')).id}`, { decision: 'allow' });
    await daemon.ended('b', risky);
    expect(existsSync(join(elm.workspace, 'made'))).toBe(true);

    const { id, pid } = await hold('b', 'linger');
    await daemon.say('b', '/interrupt');
    expect((await daemon.ended('b', id)).status).toBe('interrupted');
    await daemon.say('b', '/restart');
    await expect.poll(async () => (await daemon.session('b', 'idle')).pid).not.toBe(pid);

    await elm.terminal.submit(await elm.pane('b'), 'by hand', 'by-hand');
    await expect
      .poll(async () => (await daemon.messages('b')).at(-1))
      .toMatchObject({ origin: 'terminal', reply: 'echo: by hand' });
  });

  test('spreads completions over the workers that can run them', async () => {
    const ended = await Promise.all(
      ['oak', 'elm'].map((node) => cluster.workers[node].events('completion.ended')),
    );
    for (let n = 0; ended.some((events) => events.length === 0); n++) {
      expect((await daemon.http('/completions', { prompt: `ask ${n}` })).body.text).toContain(`ask ${n}`);
    }
    expect((await daemon.http('/completions', { prompt: 'x', adapter: 'openai-codex' })).body.adapter).toBe(
      'openai-codex',
    );
    expect((await daemon.http('/completions', { prompt: 'x', model: 'none' })).body.error.code).toBe(
      'unknown_model',
    );
  });

  test("keeps an unattended run's idle limit on its worker", async () => {
    daemon.when('do nothing', () => gate());
    const ended = await daemon.events('run.*.ended');
    await daemon.http('/sessions/spawn', { prompt: 'do nothing', idleLimitMinutes: 0.01 });
    await expect.poll(() => ended).toMatchObject([{ payload: { status: 'idle-limit' } }]);
  });

  test("carries what is over NATS's payload limit, both ways", async () => {
    const text = '界'.repeat(400_000);
    daemon.when('enormous', { text });
    expect((await daemon.say('big', `enormous ${'"'.repeat(1_000_000)}`)).reply).toBe(text);
  });

  test('loses nothing when a worker or the daemon restarts mid-turn', async () => {
    const answer = gate();
    const { id, pid, node } = await hold('b', 'through restarts', answer);
    await cluster.workers[node].kill();
    await cluster.workers[node].start();
    await daemon.kill();
    answer.open({ text: 'whole' });
    await cluster.workers[node].session('b', 'idle');
    await daemon.start();
    expect((await daemon.ended('b', id)).reply).toBe('whole');
    expect((await daemon.session('b', 'idle')).pid).toBe(pid);
  });

  test('accepts messages while NATS is down, says so, and catches up', async () => {
    await cluster.nats.kill();
    await expect.poll(() => daemon.get('/health')).toEqual({ status: 'degraded' });
    const id = await daemon.post('c', 'meanwhile');
    await cluster.nats.start();
    expect((await daemon.ended('c', id)).reply).toBe('echo: meanwhile');
    await expect.poll(() => daemon.get('/health')).toEqual({ status: 'ok' });
  });

  test('has a draining worker finish its turn, and hand the topic over', async () => {
    await Promise.all(['oak', 'elm'].map((node) => cluster.joined(node)));
    const answer = gate();
    const { id, node } = await hold('c', 'last here', answer);
    const next = await daemon.post('c', 'first there');
    const drained = cluster.workers[node].cli('worker', 'drain');
    await until(async () => (await daemon.get('/workers')).some(({ draining }) => draining));
    answer.open({ text: 'finished' });
    expect((await daemon.ended('c', id)).reply).toBe('finished');
    expect((await daemon.ended('c', next)).reply).toBe('echo: first there');
    expect(daemon.requests.at(-1).prompt).toContain('Assistant: finished');
    expect(daemon.requests.at(-1).prompt).not.toContain('was cut off');
    expect(await nodeOf('c')).not.toBe(node);
    expect((await drained).stdout).toContain('Drained');
    expect(await cluster.workers[node].exited).toEqual([0, null]);
  });
});

describe('when a lease runs out, the daemon', () => {
  beforeAll(async () => {
    cluster = await Cluster.start({ leaseMs: 4000 });
    ({ daemon } = cluster);
    await Promise.all(['oak', 'elm'].map((node) => cluster.addWorker(node)));
  });
  afterAll(() => cluster.close());

  test('moves the topics of a worker that is cut off, whose agents have stopped by then', async () => {
    await daemon.say('c', 'remember the alder');
    const { id, pid, node } = await hold('c', 'cut short');
    let wasStillRunning;
    daemon.when('cut short', () => {
      wasStillRunning = isRunning(pid);
      return { text: 'taken over' };
    });
    cluster.workers[node].link.cut();
    expect((await daemon.ended('c', id)).reply).toBe('taken over');
    expect(wasStillRunning).toBe(false);
    expect(daemon.requests.at(-1).prompt).toMatch(/echo: remember the alder[\s\S]*was cut off \(the machine/);
    expect(await nodeOf('c')).not.toBe(node);
    cluster.workers[node].link.mend();
    await cluster.joined(node);
  });

  test('refuses the late reply of a worker that was frozen past its lease', async () => {
    const refusals = await daemon.events('workers.refused');
    const answer = gate();
    const { id, node } = await hold('c', 'race', answer);
    const worker = cluster.workers[node];
    worker.link.cut();
    answer.open({ text: 'late' });
    await worker.session('c', 'idle');
    process.kill(worker.address.pid, 'SIGSTOP');
    expect((await daemon.ended('c', id)).reply).toBe('echo: race');
    worker.link.mend();
    process.kill(worker.address.pid, 'SIGCONT');
    await expect.poll(() => refusals).toMatchObject([{ payload: { id } }]);
    expect((await daemon.messages('c')).filter(({ reply }) => reply === 'late')).toEqual([]);
    await cluster.joined(node);
  });
});

test('a daemon with seats of its own runs topics itself, even with NATS down', async () => {
  const cluster = await Cluster.start({ maxSessions: 1 });
  onTestFinished(() => cluster.close());
  await cluster.nats.kill();
  expect((await cluster.daemon.say('here', 'hello')).reply).toBe('echo: hello');
  await cluster.nats.start();
  await cluster.addWorker('ash', { maxSessions: 1 });
  await cluster.daemon.say('there', 'hello');
  expect(
    Object.fromEntries((await cluster.daemon.get('/sessions')).map(({ topic, node }) => [topic, node])),
  ).toEqual({ here: 'daemon', there: 'ash' });
});

test('a read-only worker stays so for a run that asks for more', async () => {
  const cluster = await Cluster.start();
  onTestFinished(() => cluster.close());
  const ash = await cluster.addWorker('ash', { permissions: 'read-only' });
  cluster.daemon.when('make it', { shell: 'touch made' });
  const { body } = await cluster.daemon.http('/sessions/spawn', {
    prompt: 'make it',
    permissions: 'autonomous',
  });
  await cluster.daemon.get(`/runs/${body.id}?wait=true`);
  expect(cluster.daemon.requests.some(({ body }) => body.includes('This session is read-only'))).toBe(true);
  expect(existsSync(join(ash.workspace, 'made'))).toBe(false);
});
