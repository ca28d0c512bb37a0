// Files as people save them: the same result as a clean one, or a message that names the cause.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { completionInput } from '../../dist/actors/completions/complete.js';
import { loadConfig } from '../../dist/app/config.js';
import { dryRun } from '../../dist/app/feedback-dry-run.js';
import { jobSource } from '../../dist/app/job-files.js';
import { parseInput } from '../../dist/bridges/parse.js';

const user = realpathSync(mkdtempSync(join(tmpdir(), 'coppice-test-')));
const home = join(user, 'home');
for (const folder of ['home/jobs', 'café']) mkdirSync(join(user, folder), { recursive: true });
vi.stubEnv('HOME', user);
afterAll(() => rmSync(user, { recursive: true }));

const configOf = () => loadConfig(home, join(user, 'café'), {});

function jobsOf() {
  rmSync(join(home, 'config.json'), { force: true });
  const { jobs, faults } = jobSource({ home, config: configOf() }).read();
  if (faults.length > 0) throw new Error(faults[0]);
  return jobs;
}

describe.each([
  ['config.json', { workspace: '~/café' }, configOf, { workspace: join(user, 'café') }],
  [
    'jobs/daily.JSON',
    { schedule: '@daily', script: 'echo é' },
    jobsOf,
    [{ slug: 'daily', script: 'echo é' }],
  ],
  [
    'clusters.json',
    { clusters: [{ clusterId: 'é\uFFFD', title: 'Échec', fingerprint: 'wrong' }] },
    () => dryRun(join(home, 'clusters.json'), join(home, 'audit')),
    { divergences: [{ key: 'é\uFFFD' }] },
  ],
])('%s', (name, value, read, expected) => {
  const clean = JSON.stringify(value, null, 2);
  const savedAs = (contents) => {
    writeFileSync(join(home, name), contents);
    return read();
  };

  test('reads the same with a byte-order mark, CRLF, comments and a trailing comma', () => {
    const commented = `// Réglages\n${clean.replace(/\n}$/, ', /* à voir */\n}')}`;
    expect(savedAs(clean)).toMatchObject(expected);
    expect(savedAs(`\uFEFF${commented.replaceAll('\n', '\r\n')}`)).toEqual(savedAs(clean));
  });

  test.each([
    ['UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le'), 'Save it as UTF-8'],
    ['Latin-1', Buffer.from(clean, 'latin1'), 'Save it as UTF-8'],
    ['curly quotes', clean.replace('"', '“'), '“ (U+201C) on line 2'],
    ['a lost end', clean.slice(0, -1), 'close brace expected at the end'],
    ['a repeated key', '{"a": {"b": 1},\r\n"b": 2,\r\n"a": 3}', '"a" is repeated on line 3'],
    ['deep nesting', '['.repeat(1e6), 'over 100 levels'],
  ])('is refused by name for %s', (_, contents, cause) => {
    expect(() => savedAs(contents)).toThrow(cause);
    expect(read).toThrow(name);
  });
});

test('a config that cannot be read is refused by name', () => {
  mkdirSync(join(user, 'other/config.json'), { recursive: true });
  expect(() => loadConfig(join(user, 'other'))).toThrow(/config\.json cannot be read: EISDIR/);
});

test('a request says which field is missing, and deep nesting is refused', () => {
  expect(() => parseInput(completionInput, {})).toThrow('prompt: is missing');
  const schema = JSON.parse(`${'{"items":'.repeat(50_000)}{}${'}'.repeat(50_000)}`);
  expect(() => parseInput(completionInput, { prompt: 'a', schema })).toThrow('over 100 levels');
});
