// What someone who installs coppice gets.
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findClis } from '../../dist/demo/clis.js';
import { pinnedClis } from '../../dist/demo/sandbox.js';
import { COPPICE } from '../support/world.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const coppice = async (...args) => (await execa('node', [COPPICE, ...args])).stdout;

test('--version prints the version', async () => {
  expect(await coppice('--version')).toBe(manifest.version);
});

test('the licences of the code that the inspector bundles are built beside it', () => {
  expect(readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8')).toMatch(
    /^elkjs .*\nSource: .*Eclipse Public License.*^preact .*Permission is hereby granted/ms,
  );
});

test('the demo runs whichever CLI there is, and otherwise says what to install', () => {
  const none = { 'claude-code': '/nowhere/claude', 'codex-cli': '/nowhere/codex' };
  const codex = { 'codex-cli': pinnedClis()['codex-cli'] };
  expect(findClis({ ...none, ...codex })).toEqual({ framework: 'codex-cli', frameworkBinaryPaths: codex });
  expect(() => findClis(none)).toThrow(/needs no account.*npm install -g @openai\/codex/s);
});
