// Claude Code as people really have it: with their own settings and hooks, and with subagents left at work.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { gate, until, World } from '../support/world.js';

let world;
beforeAll(async () => {
  world = await World.create({ permissions: 'autonomous', maxSessions: 1 });
  const objectOnce = `grep -q '"stop_hook_active":false.*echo: one' || exit 0; echo 'run the linter' >&2; exit 2`;
  const settings = {
    editorMode: 'vim',
    hooks: { Stop: [{ hooks: [{ type: 'command', command: objectOnce }] }] },
  };
  writeFileSync(join(world.user, 'claude/settings.json'), JSON.stringify(settings));
  await world.start();
});
afterAll(() => world.close());

test("in vim mode, a turn that the user's Stop hook prolongs is not taken for the next message's", async () => {
  const linted = gate();
  const forget = world.when(
    ({ body }) => body.includes('run the linter'),
    () => linted,
  );
  await world.say('t', 'one');
  await until(() => world.requests.at(-1).body.includes('run the linter'));
  forget();
  const id = await world.post('t', 'two');
  await world.session('t', 'busy');
  await world.say('t', '/screen');
  linted.open({ text: 'linted' });
  expect((await world.ended('t', id)).reply).toBe('echo: two');
  expect((await world.messages('t')).at(-1)).toMatchObject({ origin: 'agent', reply: 'linted' });
});

test('a subagent in the background outlasts /interrupt, and keeps its seat until it is done', async () => {
  const subtask = gate();
  const input = { description: 'd', prompt: 'subtask', run_in_background: true };
  world.when('delegate', { tool: 'Agent', input });
  world.when('subtask', () => subtask);
  world.when('dawdle', () => gate());
  await world.say('t', 'delegate');
  const { signal } = await world.asked('subtask');

  const slow = await world.post('t', 'dawdle');
  await world.asked('dawdle');
  await world.say('t', '/interrupt');
  expect((await world.ended('t', slow)).status).toBe('interrupted');
  expect(await world.say('t', 'go on')).toMatchObject({ reply: 'echo: go on', notice: null });
  expect(signal.aborted).toBe(false);

  const waiting = await world.post('other', 'hello');
  await world.session('other', 'starting');
  const forget = world.when(({ body }) => body.includes('what it found'), { text: 'The subagent is done.' });
  subtask.open({ text: 'what it found' });
  expect((await world.ended('other', waiting)).reply).toBe('echo: hello');
  forget();
  expect((await world.messages('t')).at(-1)).toMatchObject({
    origin: 'agent',
    reply: 'The subagent is done.',
  });
});

test('an agent that has entered a git worktree edits there freely, and is resumed with its history', async () => {
  const git = (...args) => execFileSync('git', args, { cwd: world.workspace, env: world.env });
  git('init', '-q');
  git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'first');
  const path = join(world.workspace, '.claude/worktrees/side/a.txt');
  world.when('branch off', { tool: 'EnterWorktree', input: { name: 'side' } });
  world.when('write there', { write: { path, content: 'a' } });
  expect((await world.say('w', 'branch off')).reply).toContain('Created worktree');
  await world.say('w', '/restart');
  expect(await world.say('w', 'write there')).toMatchObject({
    reply: expect.stringContaining('created'),
    notice: null,
  });
  expect(world.requests.at(-1).prompts).toHaveLength(2);
});
