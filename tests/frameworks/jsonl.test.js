import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { readRows } from '../../src/frameworks/jsonl.js';

const folder = mkdtempSync(join(tmpdir(), 'coppice-rows-'));
const path = join(folder, 'rows.jsonl');
afterAll(() => rmSync(folder, { recursive: true }));

async function read(order) {
  const rows = [];
  for await (const row of readRows(path, /./, z.string(), order)) rows.push(row);
  return rows;
}

test('rows of any length read the same from either end, without one that a kill cut short', async () => {
  const row = fc.oneof(fc.nat(5), fc.nat(300_000)).map((length) => `${length}${'語'.repeat(length)}`);
  await fc.assert(
    fc.asyncProperty(fc.array(row, { maxLength: 6 }), fc.constantFrom('', '"cut sho'), async (rows, rest) => {
      writeFileSync(path, rows.map((it) => `${JSON.stringify(it)}\n`).join('') + rest);
      expect(await read('oldest-first')).toEqual(rows);
      expect(await read('newest-first')).toEqual(rows.toReversed());
    }),
    { seed: 1, numRuns: 25 },
  );
});

test.each(['oldest-first', 'newest-first'])(
  'a reader that stops early closes the file: %s',
  async (order) => {
    writeFileSync(path, '"row"\n'.repeat(2_000_000));
    const openFiles = () => readdirSync('/dev/fd').length;
    const before = openFiles();
    for await (const _ of readRows(path, /./, z.string(), order)) break;
    await expect.poll(openFiles, { timeout: 2000 }).toBe(before);
  },
);
