import { execa } from 'execa';
import { expect, test } from 'vitest';

const run = execa({ cwd: import.meta.dirname, preferLocal: true, reject: false, all: true });

test('the compiler knows which trees can be ignored, and what each actor takes', async () => {
  expect(await run('tsc', ['--project', '.'])).toMatchObject({ all: '', exitCode: 0 });
});

test('the example runs against the built package', async () => {
  const { all, exitCode } = await run(process.execPath, ['../../examples/supervisors.js']);
  expect(all.split('\n')).toEqual([
    'child.started app/clock',
    'child.started app/door',
    'child.started app',
    'child.exited app/door (crashed: off its hinges)',
    'child.started app/door',
    'the door is closed after 1 restart',
    'child.exited app/door (shutdown)',
    'child.exited app/clock (shutdown)',
    'child.exited app (shutdown)',
  ]);
  expect(exitCode).toBe(0);
});
