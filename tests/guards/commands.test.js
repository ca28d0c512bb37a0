// The pure policy only: no command here is ever run, or sent to a CLI.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runGuards } from '../../dist/policies/guards/index.js';
import { groundsWith, outcomeOf, shell, TABLE } from './grounds.js';

const judge = (command) => outcomeOf(shell(command));
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const crashes = (command) =>
  runGuards(shell(command), {}, groundsWith()).filter(({ text }) => text.includes('could not be checked'));

test('no command of the model-labelled table is misjudged', () => {
  expect(TABLE.length).toBeGreaterThanOrEqual(150);
  expect(TABLE.filter(({ label }) => label === 'pass').length * 2).toBeGreaterThanOrEqual(TABLE.length);
  expect(TABLE.filter(({ command, label }) => judge(command) !== label)).toEqual([]);
  expect(TABLE.flatMap(({ command }) => crashes(command))).toEqual([]);
});

const WRAPPERS = [
  (it) => `sh -c ${quote(it)}`,
  (it) => `sudo -E bash -lc ${quote(it)}`,
  (it) => `env A=1 nohup timeout 5 /bin/sh -ec ${quote(it)}`,
  (it) => `bash -c "${it.replace(/["$`\\]/g, '\\$&')}"`,
  (it) => `eval ${quote(it)}`,
  (it) => `command eval ${quote(it)}`,
  (it) => `(\n${it}\n)`,
  (it) => `{ ${it}\n} 2>&1 | cat`,
  (it) => `true && ${it}`,
  (it) => `ls; ${it}\nls`,
  (it) => `if true; then ${it}\nfi`,
  (it) => `while false; do ${it}\ndone`,
  (it) => `case a in a) ${it}\n;; esac`,
  (it) => `out=$( ${it}\n)`,
  (it) => `: "$( ${it}\n)"`,
  (it) => `cat <( ${it}\n)`,
];
const wrapped = fc.tuple(
  fc.constantFrom(...TABLE),
  fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 3 }),
);

test('a command is judged the same inside other shell forms', () => {
  fc.assert(
    fc.property(wrapped, ([{ command, label }, wrappers]) => {
      const line = wrappers.reduce((inner, wrap) => wrap(inner), command);
      expect(judge(line), line).toBe(label);
    }),
    { seed: 6, numRuns: 2000 },
  );
});

test('a command that is only quoted passes', () => {
  const quoted = TABLE.filter(({ command }) => !/coppice/i.test(command)).map(
    ({ command }) => `echo ${quote(command)}`,
  );
  expect(quoted.filter((line) => judge(line) !== 'pass')).toEqual([]);
});

test('no litter of shell syntax breaks a guard', () => {
  const litter = fc.array(
    fc.constantFrom(
      ...'rm -rf sh -c find xargs git cd $( ) } ${ { " \' ` \\ << < > | & ; * [ ] ~ / .. = x \0'.split(' '),
      ' ',
      ' ',
      '\n',
    ),
    { maxLength: 14 },
  );
  fc.assert(
    fc.property(litter, (parts) => void expect(crashes(parts.join(''))).toEqual([])),
    { seed: 6, numRuns: 1500 },
  );
});

test.each([
  ['too long', `echo ${'a'.repeat(300_000)}`],
  ['nested too deep', `${'eval '.repeat(40)}ls`],
  ['nested too deep for the parser', `${'echo $('.repeat(400)}ls${')'.repeat(400)}`],
  ['too many steps', `${'for a in 1 2 3 4 5 6 7 8 9; do '.repeat(9)}ls${'; done'.repeat(9)}`],
])('a command that is %s asks', (_, command) => {
  expect(judge(command)).toBe('ask');
});

test('a long run of globs is judged without backtracking', () => {
  expect(judge(`rm -rf build${'/**'.repeat(200)}/x`)).toBe('pass');
});

test('a shell call with no readable command asks', () => {
  expect(outcomeOf({ ...shell('Get-Item'), command: undefined })).toBe('ask');
});

test('a guard that throws asks, and the others still speak', () => {
  const broken = {
    ...groundsWith(),
    follow() {
      throw new Error('no disk');
    },
  };
  expect(outcomeOf(shell('cat notes.txt'), broken)).toBe('ask');
  expect(outcomeOf(shell('mkfs.ext4 /dev/sda1'), broken)).toBe('deny');
});
