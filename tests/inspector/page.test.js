import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { nodesOf } from '../../dist/actors/supervision.js';
import { launchBrowser, newLink, openPage } from '../support/browser.js';
import { gate, World } from '../support/world.js';

const SESSION = 'root/topics/topic:notes/session';

let world;
let browser;
let page;
let link;

beforeAll(async () => {
  world = await World.start(({ sandbox }) => ({
    frameworkBinaryPaths: { ...sandbox.frameworkBinaryPaths, 'codex-cli': '/nonexistent/codex' },
    pool: { size: 1 },
    jobs: { tidy: { schedule: '0 0 1 1 *', script: 'true' } },
  }));
  world.configure({ ...world.config, http: { port: Number(new URL(world.address.url).port) } });
  [browser] = await Promise.all([launchBrowser(), world.say('notes', 'hello')]);
  link = JSON.parse((await world.cli('inspect', '--json')).stdout).url;
  page = await openPage(browser, link);
});
afterEach(() => expect(page.faults).toEqual([]));
afterAll(() => Promise.all([browser?.close(), world.close()]));

const go = (fragment) => page.goto(`${world.address.url}/#${fragment}`);
const click = (role, name) => page.getByRole(role, { name, exact: true }).click();
const textOf = (selector) =>
  expect.poll(async () => (await page.locator(selector).allTextContents()).join('\n'));
const LIT = '.chart [aria-current]';

test('a link signs one browser in, and leaves no secret in the address or a cookie', async () => {
  await textOf('output').toBe('Healthy');
  expect(page.url()).not.toContain(link.split('=')[1]);
  expect(await page.context().cookies()).toEqual([]);
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(world.address.token);

  const second = await openPage(browser, link);
  expect(await second.getByRole('alert').textContent()).toMatch(/used or has expired/);
  await second.goto(await newLink(world));
  await second.getByRole('button', { name: 'Sign out' }).click();
  await second.getByText('To sign in').waitFor();
  await second.context().close();
});

test("the statechart lights the session's state as a turn goes by", async () => {
  await textOf(LIT).toBe('idle');
  const answer = gate();
  world.when('slow', () => answer);
  await world.post('notes', 'slow');
  await textOf(LIT).toBe('working');
  await textOf('[aria-label=Context]').toContain('"phase": "busy"');
  answer.open({ text: 'done' });
  await textOf(LIT).toBe('idle');
  await textOf('.steps').toMatch(/typeNext done.*message\.queued/);
  await click('button', 'Events');
  await textOf('.arrow text').toContain('agent.quiet');
  expect(page.requested.join()).not.toMatch(/xterm|stately/);
});

test('every kind of machine in the tree is drawn, with its state lit', async () => {
  const machines = nodesOf(await world.get('/tree')).filter(
    ({ state }) => !/^(running|stopped)$/.test(state),
  );
  const kinds = new Map(machines.map(({ id, path }) => [id.replace(/\d+/, ''), path]));
  expect(kinds.size).toBeGreaterThan(3);
  for (const path of [...kinds.values(), SESSION]) {
    await go(`tree=${path}`);
    await textOf('.detail header').toContain(`${path} ·`);
    await page.locator(LIT).first().waitFor();
  }
});

test('a child that is killed or restarted comes back, and the tree says why it went', async () => {
  await click('button', 'Kill');
  await textOf('.detail header').toContain('restarts: 1 · last exit: killed');
  await click('button', 'Restart');
  await textOf('.detail header').toContain('restarts: 2 · last exit: shutdown');
  await textOf('[aria-selected=true]').toBe('session↻2live.idle');
  await textOf(LIT).toBe('idle');
});

test('the tree is walked, folded and filtered by keyboard', async () => {
  await page.getByRole('tree').press('Home');
  await textOf('[aria-selected=true]').toBe('rootrest_for_one');
  await page.keyboard.press('ArrowDown');
  await textOf('main h2').toMatch(/^core/);
  await page.keyboard.press('ArrowRight');
  await textOf('.outline').toContain('commands');
  await page.keyboard.press('ArrowLeft');
  await textOf('.outline').not.toContain('commands');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.type('commands');
  await textOf('.outline .name').toBe('root\ncore\ncommands');
});

test("a message is sent and answered, and everybody's text stays text", async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  await click('link', 'Topics');
  await page.getByLabel('Message', { exact: true }).fill(markup);
  await page.keyboard.press('Enter');
  await textOf('.reply').toContain(`echo: ${markup}`);
  await textOf('.list').toMatch(/notes.*claude-code claude-/);
  await world.say(markup, '/help');
  await textOf('.list').toContain(markup);
  expect(await page.locator('main img').count()).toBe(0);
});

test("an approval is answered, and the message's way is traced with times", async () => {
  world.when('touch it', { shell: 'touch made && echo touched # \u202e', escalate: true });
  const id = await world.post('notes', 'touch it');
  await textOf('.attention').toContain('touch made && echo touched # \\u{202e}');
  await click('button', 'Allow');
  expect((await world.ended('notes', id)).reply).toContain('touched');

  await page.locator(`a[href="#bus=${id}"]`).click();
  await textOf('.way b').toMatch(
    /^message\.accept\nturn\.1\.queued.*turn\.1\.started.*approval\.1\.opened.*approval\.1\.closed.*turn\.1\.ended$/s,
  );
  await textOf('.way time').toMatch(/^\+0 ms\n.*\+[1-9][\d.]* m?s$/s);
  await page.getByLabel('Filter events').fill('approval.*.*');
  await textOf('.timeline b').toBe('approval.1.closed\napproval.1.opened');
});

test('the terminal is read-only until it is taken over, and then the session waits for its viewer to go', async () => {
  const pane = await world.pane('notes');
  const size = () => world.tmux('display-message', '-p', '-t', `=${pane}:`, '#{pane_width}x#{pane_height}');
  const before = await size();
  await go('topics=notes&terminal');
  await textOf('.xterm-rows').toContain('touched');
  await page.locator('.xterm').click();
  await page.keyboard.type('ignored');

  await click('button', 'Take over');
  await page.locator('.held .xterm.focus').waitFor();
  await page.keyboard.type('by hand');
  await page.keyboard.press('Enter');
  await expect.poll(async () => (await world.messages('notes')).at(-1).reply).toBe('echo: by hand');
  expect(await size()).toBe(before);

  const id = await world.post('notes', 'held back');
  await world.session('notes', 'waiting');
  expect((await world.messages('notes')).at(-1).status).toBe('queued');
  await click('link', 'Conversation');
  expect((await world.ended('notes', id)).reply).toBe('echo: held back');
  await expect.poll(() => world.tmux('list-clients')).toBe('');
});

test('the pool, usage and jobs are live, and a job is run from the page', async () => {
  await click('link', 'Pool & usage');
  await textOf('[aria-label=Pool] td').toMatch(/^1\nready\n\d+$/);
  const answer = gate();
  world.when('a completion', () => answer);
  const completed = world.http('/completions', {
    prompt: 'a completion',
    adapter: 'anthropic-interactive-pool',
  });
  await textOf('[aria-label=Pool] td').toContain('busy');
  answer.open({ text: 'done' });
  await completed;
  await textOf('.cards strong').toMatch(/^[\d.]+ m?s\n[\d.]+ m?s\n[1-9]/);

  await click('button', 'Run now');
  await expect.poll(async () => (await world.get('/jobs'))[0].last?.outcome).toBeTruthy();
  await textOf('[aria-label=Jobs] td').toContain((await world.get('/jobs'))[0].last.outcome);
});

test('a topic is routed from the page, and a degraded session stands out', async () => {
  await world.say('broken', '/help');
  await go('topics=broken');
  await textOf('main h2').toMatch(/broken.*asleep/);
  await page.getByLabel('Route to').selectOption('codex-cli');
  await textOf('.reply').toContain('now uses codex-cli');
  await world.post('broken', 'hello');
  await textOf('output').toBe('1 part degraded');
  await textOf('.attention').toContain('broken is degraded');
  await click('link', 'Tree');
  await textOf('.outline .bad .name').toMatch(/^root\ntopics\ntopic:broken\nsession$/);
});

test('every view fits a phone, in light and in dark', async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [view, content] of [
    [`tree=${SESSION}`, '.chart svg'],
    ['topics=notes', '.reply'],
    ['topics=notes&terminal', '.xterm-rows'],
    ['bus', '.timeline b'],
    ['load', '.plot'],
  ]) {
    await go(view);
    await page.locator(content).first().waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(360);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.setViewportSize({ width: 1440, height: 900 });
});

test("XState's hosted inspector is fed only once the person has agreed", async () => {
  const standIn = `<script>got = []; onmessage = ({ data }) => got.push(data);
    opener.postMessage({ type: '@statelyai.connected' }, '*')</script>`;
  await page
    .context()
    .route('https://stately.ai/**', (route) => route.fulfill({ contentType: 'text/html', body: standIn }));
  await click('button', 'XState…');
  await textOf('dialog[open]').toContain('hosted page');
  expect(page.requested.filter((url) => !url.startsWith(world.address.url))).toEqual([]);

  const [hosted] = await Promise.all([page.waitForEvent('popup'), click('button', 'Open stately.ai')]);
  const got = async (type) =>
    (await hosted.evaluate(() => globalThis.got ?? [])).find(
      (it) => it.type === type && it.sessionId === SESSION,
    );
  await expect.poll(() => got('@xstate.snapshot')).toMatchObject({ snapshot: { value: { live: 'idle' } } });
  const machine = createMachine(JSON.parse((await got('@xstate.actor')).definition));
  expect(machine.states.live.states.idle.ownEvents).toContain('message.queued');
  await click('button', 'Stop feeding Stately');
  await hosted.close();
});

test('the page carries on after the daemon is killed and started again', async () => {
  await go('topics=notes&terminal');
  await click('button', 'Take over');
  await page.locator('.held').waitFor();
  await world.kill();
  await textOf('output').toBe('Reconnecting…');
  await expect.poll(() => world.tmux('list-clients')).toBe('');
  await world.start();
  await world.say('notes', 'after the restart');
  await textOf('.pane').toMatch(/Read-only.*echo: after the restart/s);
  await click('link', 'Conversation');
  await textOf('.reply').toContain('echo: after the restart');
});
