import { afterAll, beforeAll, expect, test } from 'vitest';
import { gate, until, World } from '../support/world.js';

let world;
let decisions;
let questions;

async function start(config) {
  if (config) world.configure(config);
  await world.start();
  [decisions, questions] = await Promise.all([
    world.events('route.*.decided'),
    world.events('route.*.asked'),
  ]);
}

const isClassifying = ({ prompt }) => prompt.includes('kebab-case pattern');

beforeAll(async () => {
  world = await World.create();
  // A task says its own pattern in braces, and a reply its own reading.
  world.when(isClassifying, ({ prompt }) => ({ text: /\{(.*)\}/.exec(prompt)?.[1] ?? 'I cannot tell.' }));
  world.when('Read their own choice', ({ prompt }) => {
    const [framework = null, model = null, scope = 'this-task'] =
      /\((\S+ \S+ this-\w+)\)/.exec(prompt)?.[1].split(' ') ?? [];
    return { text: JSON.stringify({ framework, model, scope }) };
  });
  await start();
  await world.say('t', '/route auto');
});
afterAll(() => world.close());

const about = async (events, id) =>
  (await until(() => events.find(({ payload }) => payload.id === id))).payload;
const advice = async (task, more) => (await world.http('/route', { task, ...more })).body;

async function ask(text, options) {
  const id = await world.post('t', text, options);
  return { id, ...(await about(questions, id)) };
}

test('a new kind of task is asked about, runs once confirmed, and is then routed silently', async () => {
  const { id, reason } = await ask('shorten this {summarize-text}');
  expect(reason).toBe('new-pattern');
  expect((await world.messages('t')).at(-1).reply).toMatch(
    /claude-code \(fast\)[\s\S]*shorten this[\s\S]*summarize-text, confidence MEDIUM/,
  );
  expect(JSON.stringify(await world.get('/tree'))).toMatch(/"id":"confirmation:t"[^}]*"state":"waiting"/);

  expect((await world.say('t', ' OK ')).reply).toContain('remembered for summarize-text');
  expect((await about(decisions, id)).source).toBe('confirmed');
  expect((await world.ended('t', id)).reply).toBe('echo: shorten this {summarize-text}');
  expect(world.requests.findLast(({ said }) => said === 'shorten this {summarize-text}').model).toContain(
    'haiku',
  );

  const again = await world.say('t', 'and this {summarize-text}');
  expect(await about(decisions, again.id)).toMatchObject({ source: 'cached-silent', model: 'fast' });
});

test('with no question open, "ok" confirms nothing and goes to the same agent', async () => {
  const { pid } = await world.session('t', 'idle');
  expect((await world.say('t', 'ok')).reply).toBe('echo: ok');
  expect((await world.session('t', 'idle')).pid).toBe(pid);
});

test('coppice route and POST /route decide with no topic, for each user apart', async () => {
  const { stdout } = await world.cli(
    'route',
    'fix',
    'it',
    '--description',
    '{code-debug}',
    '--framework',
    'codex-cli',
    '--json',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    source: 'auto-defaulted-no-topic',
    pattern: 'code-debug',
    framework: 'codex-cli',
    model: 'capable',
    confidence: 'HIGH',
  });
  expect((await advice('{summarize-text}')).source).toBe('cached-silent');
  expect((await advice('{summarize-text}', { user: 'bob' })).source).toBe('auto-defaulted-no-topic');
  expect(await advice(`${'x'.repeat(800)}{code}`)).toMatchObject({
    source: 'auto-defaulted-unclassified',
    model: 'capable',
    confidence: 'LOW',
  });
  expect((await world.http('/route', { task: ' ' })).status).toBe(400);
});

test.each([
  ['once', 'confirmed-one-shot'],
  ['In reply to:\n> Run this?\n> \n\none-shot', 'confirmed-one-shot'],
  ['no', 'overridden-this-task'],
  ['hmm, what?', 'overridden-this-task'],
  ['use (gemini ultra this-pattern)', 'overridden-this-task'],
  ['route reset', 'reset-defaulted'],
  ['/route reset', 'reset-defaulted'],
])('the reply %j runs the suggestion as %s, and stores nothing', async (reply, source) => {
  const { id, reason } = await ask('write {draft-mail}');
  expect(reason).toBe('new-pattern');
  expect((await world.say('t', reply)).reply).toContain('Running on claude-code (fast)');
  expect((await about(decisions, id)).source).toBe(source);
  expect((await world.ended('t', id)).status).toBe('answered');
});

test('/interrupt drops a task that waits for its route, and its question with it', async () => {
  const { id } = await ask('never mind {draft-note}');
  await world.say('t', '/interrupt');
  expect((await world.ended('t', id)).status).toBe('interrupted');
  expect((await world.say('t', 'y')).reply).toBe('echo: y');
});

test('a message that was waiting already is no reply, and its question supersedes the older', async () => {
  const classified = gate();
  const lift = world.when(isClassifying, async ({ prompt }) =>
    classified.then(() => ({ text: /\{(.*)\}/.exec(prompt)[1] })),
  );
  const first = await world.post('t', 'one {draft-one}');
  const early = await world.post('t', 'yes');
  const second = await world.post('t', 'two {draft-two}');
  classified.open();
  await about(questions, second);
  lift();
  expect((await about(decisions, first)).source).toBe('auto-defaulted-no-reply');
  expect((await world.ended('t', early)).reply).toBe('echo: yes');

  const bobs = await world.post('t', 'yes', { user: 'bob' });
  expect((await world.say('t', 'once')).reply).toContain('for this task only');
  expect((await about(decisions, second)).source).toBe('confirmed-one-shot');
  expect((await world.ended('t', bobs)).reply).toBe('echo: yes');
});

test('a question outlives SIGKILL, and a lasting override moves the task and is kept', async () => {
  const { id } = await ask('look it up {research-web}');
  await world.kill();
  await start();
  await world.say('t', 'always use (codex-cli unheard-of this-pattern)');
  const choice = { framework: 'codex-cli', model: 'balanced' };
  expect(await about(decisions, id)).toMatchObject({ source: 'overridden-this-pattern', ...choice });
  expect((await world.ended('t', id)).status).toBe('answered');
  expect(world.requests.findLast(({ said }) => said === 'look it up {research-web}').api).toBe('responses');
  expect(await advice('{research-web}')).toMatchObject({ source: 'cached-silent', ...choice });
});

test('a shutdown and a timeout are no reply, and a changed catalogue asks again', async () => {
  const { id } = await ask('late {draft-late}');
  await world.stop();
  const routing = { replyTimeoutMs: 100, catalog: { summarize: { model: 'fast', confidence: 'LOW' } } };
  await start({ routing });
  expect((await world.ended('t', id)).reply).toBe('echo: late {draft-late}');
  expect(questions).toEqual([]);

  const doubted = await ask('more {summarize-text}');
  expect(doubted.reason).toBe('low-confidence');
  expect((await about(decisions, doubted.id)).source).toBe('auto-defaulted-no-reply');
});

test('a shift in credit asks again, and pinning a model releases what waits', async () => {
  await world.stop();
  await start({ completions: { sdkCreditUsd: 100 } });
  const costly = await ask('yet more {summarize-text}');
  expect(costly.reason).toBe('cost-shift');

  await world.say('t', '/model fast');
  expect((await world.ended('t', costly.id)).status).toBe('answered');
  expect((await world.say('t', '/route reset')).reply).toBe('Routing choices forgotten: 2.');
});

test('a classifier that cannot be reached is a visible state, which heals', async () => {
  const events = await world.events('classifier.*');
  const lift = world.when(isClassifying, { error: 'bad-request' });
  expect((await advice('{code}')).source).toBe('auto-defaulted-unclassified');
  lift();
  expect((await advice('{code}')).pattern).toBe('code');
  await expect
    .poll(() => events.map(({ subject }) => subject))
    .toEqual(['classifier.degraded', 'classifier.healed']);
});
