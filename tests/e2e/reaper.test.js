import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { externalAgents, panesOlderThan } from '../../dist/policies/orphans.js';
import { isRunning } from '../../dist/terminal/processes.js';
import { worldForTest } from '../support/fixtures.js';
import { until } from '../support/world.js';

test('the reaper ends our orphans and old files, spares sessions, and only reports a same-named bystander', async () => {
  const world = await worldForTest({ orphans: { scanSeconds: 0.1, graceMinutes: 0, externalHours: 0 } });
  const command = join(world.root, 'claude');
  symlinkSync('/bin/sleep', command);
  const bystander = spawn(command, ['600'], { env: {} });
  onTestFinished(() => bystander.kill());

  const [dir, stale, files] = ['/panes/t9-orphan', '/panes/t9-stale', '-files/1'].map(
    (path) => world.home + path,
  );
  for (const folder of [dir, stale, files]) mkdirSync(folder, { recursive: true });
  const orphan = await world.terminal.open({
    id: 't9-orphan',
    command,
    args: ['600'],
    cwd: '/',
    env: {},
    dir,
  });
  const [old, recent, foreign] = ['old.txt', 'recent.txt', '../mine.txt'].map((name) => join(files, name));
  for (const file of [old, recent, foreign]) writeFileSync(file, '');
  for (const file of [old, foreign]) utimesSync(file, 1, 1);

  await world.start();
  expect((await world.say('t', 'hello')).reply).toBe('echo: hello');
  const { pid } = await world.session('t', 'idle');
  await until(() => !isRunning(orphan.pid) && ![dir, stale, old].some(existsSync));

  const reports = (await world.messages('system')).filter(({ reply }) => reply.includes('did not start'));
  expect(reports.map(({ reply }) => reply)).toEqual([
    expect.stringMatching(new RegExp(`Claude Code: \\d+ \\(pid .*\\b${bystander.pid}\\b`)),
  ]);
  expect([pid, bystander.pid].map(isRunning)).toEqual([true, true]);
  expect([recent, foreign].map(existsSync)).toEqual([true, true]);
  expect(world.log).not.toMatch(/session\.\d+\.exited/);
});

const table = (...rows) =>
  rows.map(([pid, ppid, line, pane, startedAt = 0]) => {
    const argv = line.split(' ');
    return { pid, ppid, name: argv[0], argv, pane, startedAt };
  });

test('helpers, look-alikes, wrappers and our own children are not external agents', () => {
  const processes = table(
    [1, 0, 'node'],
    [2, 1, 'claude -p'],
    [3, 0, 'claude', 't1-a'],
    [4, 0, 'claude mcp serve'],
    [5, 0, 'claude-monitor'],
    [6, 0, 'vim claude'],
    [7, 0, 'claude'],
    [8, 7, 'claude.exe'],
  );
  expect(externalAgents(processes, 'claude', 1).map(({ pid }) => pid)).toEqual([8]);
});

test('a young pane, and the one that the daemon runs in, are never orphans', () => {
  const processes = table([1, 0, 'node', 'own'], [2, 0, 'sh', 'old'], [3, 0, 'sh', 'young', 9], [4, 0, 'sh']);
  expect(panesOlderThan(processes, 5, 1)).toEqual(['old']);
});
