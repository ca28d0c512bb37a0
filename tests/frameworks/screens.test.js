import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { frameworks } from '../../src/frameworks/index.js';

/** Reads a captured screen, with the cursor in the lowest prompt line, at `x`. */
function read(framework, name, { x = 2, change = (text) => text } = {}) {
  const text = readFileSync(new URL(`../captures/${framework}/${name}.txt`, import.meta.url), 'utf8');
  const lines = change(text).split('\n');
  const y = lines.findLastIndex((line) => /^[❯›]/.test(line));
  return frameworks[framework].readScreen({ lines, cursor: { x, y }, title: '' });
}

const READY = { state: 'ready', draft: '' };
const key = (key) => ({ state: 'dialog', key });
const cases = (framework, names, state) => names.split(' ').map((name) => [framework, name, state]);

test.each([
  ...cases(
    'claude-code',
    'idle idle-placeholder idle-inline-renderer idle-statusline idle-answer-lookalike error-auth',
    READY,
  ),
  ...cases('claude-code', 'busy busy-hook-held retrying-401', { state: 'busy' }),
  ...cases('claude-code', 'dialog-permission dialog-rewind dialog-plan-approval dialog-ask-user-question', {
    state: 'unknown',
  }),
  ...cases('claude-code', 'dialog-settings-error dialog-bypass', { state: 'unknown' }),
  ...cases('claude-code', 'dialog-theme dialog-security-notes dialog-mcp-server', key('Enter')),
  ['claude-code', 'dialog-trust', key('Down')],
  ['claude-code', 'dialog-api-key', key('Up')],
  ...cases('codex-cli', 'idle idle-after-turn resumed', READY),
  ...cases('codex-cli', 'busy busy-tool', { state: 'busy' }),
  ...cases('codex-cli', 'starting approval-command resume-in-use double-esc', { state: 'unknown' }),
  ...cases('codex-cli', 'hook-review model-migration', key('Down')),
  ['codex-cli', 'trust', key('Enter')],
  ['codex-cli', 'not-logged-in', { state: 'blocked', outage: { kind: 'logged-out' } }],
])('%s, %s', (framework, name, state) => {
  expect(read(framework, name)).toMatchObject(state);
});

test.each(['busy', 'busy-hook-held', 'retrying-401'])(
  '%s is busy without its hint, as in vim mode',
  (name) => {
    const change = (text) => text.replace(' · esc to interrupt', '');
    expect(read('claude-code', name, { change })).toEqual({ state: 'busy' });
  },
);

test('text in the box is a draft', () => {
  expect(read('claude-code', 'input-restored-after-esc', { x: 36 }).draft).toContain('never');
});

test('an option is found by its label, whatever the order', () => {
  const reorder = (options) => (text) => text.replace(/ ❯ No, exit\s+Yes, I trust this folder/, options);
  const trust = (options) => read('claude-code', 'dialog-trust', { change: reorder(options) });
  expect(trust('   Yes, I trust this folder\n ❯ No, exit')).toEqual(key('Up'));
  expect(trust(' ❯ Yes, I trust this folder\n   No, exit')).toEqual(key('Enter'));
  expect(trust(' ❯ No, exit\n   Sure')).toEqual({ state: 'unknown' });
});
