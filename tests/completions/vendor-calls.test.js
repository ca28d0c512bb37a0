import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const check = (...folders) =>
  spawnSync(process.execPath, ['scripts/check-vendor-calls.js', ...folders], { encoding: 'utf8' });

test("the product calls no vendor's API", () => {
  expect(check()).toMatchObject({ status: 0, stderr: '' });
});

test('the check names each host, SDK and endpoint that it finds', () => {
  const folder = mkdtempSync(join(tmpdir(), 'coppice-vendor-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const lines = [
    "fetch('https://api.anthropic.com/');",
    "import OpenAI from 'openai';",
    "await import('@anthropic-ai/sdk');",
    "fetch(base + '/v1/responses');",
    "const install = 'npm install -g @openai/codex';",
  ];
  writeFileSync(join(folder, 'a.ts'), lines.join('\n'));
  const { status, stderr } = check(folder);
  expect(status).toBe(1);
  expect(stderr.match(/a\.ts:\d/g)).toEqual(['a.ts:1', 'a.ts:2', 'a.ts:3', 'a.ts:4']);
});
