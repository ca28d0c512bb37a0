import { execa } from 'execa';
import { expect, test } from 'vitest';

const run = execa({ cwd: import.meta.dirname, preferLocal: true, reject: false, all: true });

test('the compiler holds each subject to its declared payload', async () => {
  expect(await run('tsc', ['--project', '.'])).toMatchObject({ all: '', exitCode: 0 });
});

test('the example runs against the built package', async () => {
  const { all, exitCode } = await run(process.execPath, ['../../examples/bus.js']);
  expect(all.split('\n')).toEqual([
    'saw order.7.placed',
    'ann packs tea',
    'saw order.8.placed',
    'bob packs rice',
    'tea costs 3',
    'no_responders',
  ]);
  expect(exitCode).toBe(0);
});
