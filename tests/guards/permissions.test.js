import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { frameworks } from '../../dist/frameworks/index.js';
import { judgeCall, judgeRequest, PERMISSION_MODES } from '../../dist/policies/permissions.js';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'coppice-test-')));
const [workspace, home, files] = ['app', 'home', 'home-files'].map((name) => join(root, name));
mkdirSync(join(workspace, 'a/b'), { recursive: true });
const LINKS = { '.mcp.json': 'plain.json', innocent: '.git/config', out: root, state: home, deep: 'a/b' };
for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(workspace, name));
afterAll(() => rmSync(root, { recursive: true }));

/** Under `ask`, `read-only` and `autonomous`. */
const decisions = (judge, call, changes) =>
  PERMISSION_MODES.map((mode) => judge(call, { mode, workspace, home, files, ...changes }).decision).join(
    ' ',
  );

const WRITES = {
  'claude-code': (path) => ({ tool_name: 'Write', tool_input: { file_path: path, content: '' } }),
  'codex-cli': (path) => ({
    tool_name: 'apply_patch',
    tool_input: { command: `*** Update File: a.txt\n*** Move to: ${path}` },
  }),
};

describe.each(Object.keys(WRITES))('an edit in %s', (name) => {
  const write = (path, cwd = workspace) =>
    frameworks[name].decodeHook({ hook_event_name: 'PreToolUse', cwd, ...WRITES[name](path) }).call;

  test.each([
    ['src/new.txt', 'allow deny allow'],
    ['.gitignore', 'allow deny allow'],
    ['../app2/x', 'defer deny allow'],
    ['out/x', 'defer deny allow'],
    ['deep/../../x', 'defer deny allow'],
    ['sub/.GIT/hooks/x', 'ask deny ask'],
    ['../.claude.json', 'ask deny ask'],
    ['.mcp.json', 'ask deny ask'],
    ['.claude/worktrees/y/a.txt', 'allow deny allow'],
    ['.claude/worktrees/y/.claude/settings.json', 'ask deny ask'],
    ['.claude/worktrees/y/../../settings.json', 'ask deny ask'],
    ['innocent', 'ask deny ask'],
    ['../home/config.json', 'deny deny deny'],
    ['state/config.json', 'deny deny deny'],
    ['deep/../state/config.json', 'deny deny deny'],
  ])('of %s', (path, expected) => {
    expect(decisions(judgeCall, write(path))).toBe(expected);
  });

  test('with a path too deep to follow is not read, and so blocked', () => {
    const payload = { hook_event_name: 'PreToolUse', cwd: workspace, ...WRITES[name]('a/'.repeat(20_000)) };
    expect(frameworks[name].decodeHook(payload)).toBeUndefined();
  });

  test('in a workspace under .claude passes, but not one of the settings above it', () => {
    const nested = { workspace: join(root, '.claude/worktrees/x') };
    expect(decisions(judgeCall, write('a.txt', nested.workspace), nested)).toBe('allow deny allow');
    expect(decisions(judgeCall, write('../../settings.json', nested.workspace), nested)).toBe('ask deny ask');
  });
});

test.each([
  [{ kind: 'read', paths: [join(files, 'a')] }, 'allow allow allow', 'ask ask ask'],
  [{ kind: 'read', paths: ['/etc/hosts'] }, 'defer defer allow', 'ask ask ask'],
  [{ kind: 'read', paths: [home] }, 'deny deny deny', 'deny deny deny'],
  [{ kind: 'edit' }, 'defer deny allow', 'ask deny ask'],
  [{ kind: 'shell' }, 'defer deny allow', 'ask deny ask'],
  [{ kind: 'shell', sandboxed: true }, 'defer defer allow', 'ask deny ask'],
  [{ kind: 'web' }, 'defer deny allow', 'ask deny ask'],
  [{ kind: 'mcp' }, 'defer deny allow', 'ask deny ask'],
  [{ kind: 'other' }, 'defer deny allow', 'ask deny ask'],
  [{ kind: 'question' }, 'defer defer defer', 'ask ask ask'],
  [{ kind: 'plan' }, 'defer defer defer', 'ask ask allow'],
])('a call, then a request for consent, case %#', (given, first, second) => {
  const call = { paths: [], ...given };
  expect([decisions(judgeCall, call), decisions(judgeRequest, call)]).toEqual([first, second]);
});

test('only a plain request for consent is routine', () => {
  const isRoutine = (call) =>
    !!judgeRequest({ paths: [], ...call }, { mode: 'ask', workspace, home, files }).routine;
  const calls = [
    { kind: 'shell' },
    { kind: 'question' },
    { kind: 'plan' },
    { kind: 'edit', paths: [join(workspace, '.git/x')] },
  ];
  expect(calls.map(isRoutine)).toEqual([true, false, false, false]);
});
