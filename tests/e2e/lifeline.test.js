import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCrashes } from '../../dist/app/lifeline/crash-log.js';
import { isRunning } from '../../dist/terminal/processes.js';
import { worldForTest } from '../support/fixtures.js';
import { gate, until } from '../support/world.js';

async function replaced(world, act) {
  const { pid } = world.address;
  await act(pid);
  await until(() => (world.address?.pid ?? pid) !== pid);
  expect(await world.get('/health')).toEqual({ status: 'ok' });
  expect(isRunning(pid)).toBe(false);
}

test('a killed or hung daemon is replaced, and its agent kept', async () => {
  const world = await (await worldForTest({ lifeline: { checkSeconds: 0.5 } })).start();
  await world.say('t', 'hello');
  const agent = (await world.session('t', 'idle')).pid;
  for (const signal of ['SIGKILL', 'SIGKILL', 'SIGSTOP'])
    await replaced(world, (pid) => process.kill(pid, signal));

  // As a service manager restarts it, mid-turn.
  const answer = gate();
  world.when('slow', () => answer);
  const id = await world.post('t', 'slow');
  await world.asked('slow');
  await world.stop();
  await world.start();
  answer.open({ text: 'still here' });
  expect((await world.ended('t', id)).reply).toBe('still here');
  expect((await world.session('t', 'idle')).pid).toBe(agent);

  const crashes = readCrashes(world.home);
  expect(crashes.map(({ cause }) => /SIGKILL|hung/.exec(cause)[0])).toEqual(['SIGKILL', 'SIGKILL', 'hung']);
  expect(crashes[0].log).toContain('session.1.idle');
});

test('/lifeline reports, restarts the daemon once, and has its crashes explained', async () => {
  const world = await (await worldForTest()).start();
  await replaced(world, (pid) => process.kill(pid, 'SIGALRM'));
  expect((await world.say('t', '/lifeline')).reply).toMatch(/up for.*closed\. Recent failures: 1.*SIGALRM/s);
  world.when('SIGALRM', { text: 'A timer rang.' });
  expect((await world.say('t', '/lifeline doctor')).reply).toBe('A timer rang.');
  expect((await world.say('t', '/lifeline mend')).error.message).toContain('status, restart, reset, doctor');

  await world.say('t', '/lifeline reset');
  await replaced(world, () => world.say('t', '/lifeline restart'));
  expect((await world.say('t', '/lifeline status')).reply).toContain('Recent failures: 0');
  expect(readCrashes(world.home)).toHaveLength(1);
});

test('a daemon stops when its lifeline is killed, and the next start need not wait', async () => {
  const world = await (await worldForTest()).start();
  const { pid } = world.address;
  world.process.kill('SIGKILL');
  await world.start();
  await until(() => !isRunning(pid));
  expect(await world.get('/health')).toEqual({ status: 'ok' });
});

test('with the breaker open the home is still held, and stop ends the lifeline', async () => {
  const world = await (
    await worldForTest({ lifeline: { backoffSeconds: 0.01, breakerFailures: 2 } })
  ).start();
  writeFileSync(join(world.home, 'config.json'), '{"prot": 1}');
  process.kill(world.address.pid, 'SIGKILL');
  await until(() => world.log.includes('The breaker is open. Starting it again in 30 min.'));
  expect(readCrashes(world.home).at(-1).cause).toContain('unknown key "prot"');

  expect((await world.cli('start')).stderr).toContain(`(pid ${world.process.pid}) is already running`);
  expect((await world.cli('stop')).code).toBe(0);
  expect(await world.exited).toEqual([0, null]);
});
