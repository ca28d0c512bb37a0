// A test vouches for capabilities by naming them in [brackets] at the end of its title. It does so for the framework,
// or the adapter's framework, that its full name holds. Skipped tests are not listed, and so vouch for nothing.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ADAPTERS } from '../../dist/actors/completions/adapters.js';
import { COPPICE, FRAMEWORKS } from '../support/world.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: ROOT });

async function listTests() {
  const marked = readdirSync(join(ROOT, 'tests'), { recursive: true })
    .map((name) => join(ROOT, 'tests', name))
    .filter(
      (file) =>
        file.endsWith('.test.js') &&
        /test\S*\(.* \[[a-z, -]+\]['"]|^ +'.* \[[a-z, -]+\]',$/m.test(readFileSync(file, 'utf8')),
    );
  const { stdout } = await node('node_modules/vitest/vitest.mjs', 'list', ...marked, '--json');
  return JSON.parse(stdout).map(({ name }) => name);
}

test('each framework declares just the capabilities that a test drives on its real CLI', async () => {
  const declared = JSON.parse((await node(COPPICE, 'capabilities', '--json')).stdout);
  const tests = await listTests();
  for (const framework of FRAMEWORKS) {
    const names = [framework, ...ADAPTERS.filter((it) => it.framework === framework).map(({ name }) => name)];
    const driven = tests
      .filter((title) => names.some((name) => title.includes(name)))
      .flatMap((title) => / \[([a-z, -]+)\]$/.exec(title)?.[1].split(', ') ?? []);
    expect(declared[framework].toSorted(), framework).toEqual([...new Set(driven)].sort());
  }
  const manual = readFileSync(join(ROOT, 'docs/capabilities.md'), 'utf8');
  expect(
    Object.values(declared)
      .flat()
      .filter((name) => !manual.includes(`\`${name}\``)),
  ).toEqual([]);
});

test('what is not built is unsupported', async () => {
  const { stdout } = await node(COPPICE, 'capabilities', 'custom-model-provider');
  expect(stdout).toMatch(/claude-code +codex-cli\ncustom-model-provider +unsupported +yes/);
  await expect(node(COPPICE, 'capabilities', 'otel-exporter')).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"otel-exporter" is unsupported on every framework'),
  });
});
