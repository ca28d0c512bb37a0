import { describe, expect, test } from 'vitest';
import { guardsSettings } from '../../dist/actors/guards/settings.js';
import { rateOperation } from '../../dist/policies/guards/external.js';
import { runGuards } from '../../dist/policies/guards/index.js';
import { weigh, weighSecret } from '../../dist/policies/guards/reviewers.js';
import { contradictedClaim } from '../../dist/policies/guards/wording.js';
import { groundsWith, outcomeOf, shell } from './grounds.js';

const items = (count) => ({ ids: Array.from({ length: count }, (_, id) => id) });
const mcp = (name, summary = '{}') => ({ tool: `mcp__mail__${name}`, kind: 'mcp', summary, paths: [] });
const edit = (path, written = path) => ({
  tool: 'Write',
  kind: 'edit',
  summary: '',
  paths: [path],
  writtenPaths: [written],
});

describe('the MCP gate', () => {
  test.each([
    ['list_messages', items(50), 'none'],
    ['getPost', {}, 'none'],
    ['slack_get_thread', {}, 'none'],
    ['list_deleted', {}, 'none'],
    ['create_draft', {}, 'low'],
    ['get_or_create_label', {}, 'low'],
    ['update_labels', items(2), 'medium'],
    ['send_message', {}, 'medium'],
    ['trash_message', {}, 'medium'],
    ['frobnicate', {}, 'medium'],
    ['reset_status', {}, 'medium'],
    ['get_and_frobnicate', {}, 'medium'],
    ['query', { sql: 'DROP TABLE users' }, 'high'],
    ['delete_message', {}, 'high'],
    ['search_delete', {}, 'high'],
    ['trash_messages', items(20), 'high'],
    ['send_message', { mail: items(2) }, 'high'],
    ['update_labels', items(21), 'critical'],
    ['archive_all', {}, 'critical'],
  ])('%s, case %#', (name, input, risk) => {
    expect(rateOperation(`mcp__get__${name}`, input)).toBe(risk);
  });

  test.each([
    ['supervised', ['pass', 'note', 'ask', 'ask', 'deny']],
    ['collaborative', ['pass', 'pass', 'note', 'ask', 'ask']],
    ['autonomous', ['pass', 'pass', 'pass', 'note', 'ask']],
  ])('%s, from a read to a bulk change', (externalOperations, outcomes) => {
    const calls = ['get_x', 'create_x', 'trash_x', 'delete_x', 'delete_all'].map((name) => mcp(name));
    expect(calls.map((call) => outcomeOf(call, groundsWith({ externalOperations })))).toEqual(outcomes);
  });
});

describe('advisers', () => {
  const speakers = (call, rules) => runGuards(call, {}, groundsWith(rules)).map(({ guard }) => guard);

  test.each([
    ['npm i -D leftpad', ['unknownPackages']],
    ['pnpm add pad@2', ['unknownPackages']],
    ['python3 -m pip install "reqeusts>=2"', ['unknownPackages']],
    ['cargo add serde --features derive', ['unknownPackages']],
    ['npm install left-pad@1 @scope/kit ./local', []],
    ['pip install -r requirements.txt -e . Typing-Extensions', []],
    ['npm install', []],
    ['curl -d a=1 https://example.com/api', ['outboundPosts']],
    ['curl -X POST http://localhost.example.com', ['outboundPosts']],
    ['curl -X POST http://localhost:3000/api', []],
    ['curl -fsS https://example.com', []],
    ['gh pr comment 1 -b "Fixed in the last commit."', ['grounding']],
    ['gh issue comment 1 -b "This needs a human."', ['grounding', 'deferral']],
    ['echo "I will fix it later" | mail ann', ['grounding', 'deferral']],
    ['gh pr comment 1 -b "The rest comes later, in #12."', ['grounding']],
    ['echo "I will fix it later"', []],
    ['git commit -m x', ['reflection']],
    ['npm run deploy', ['reflection']],
  ])('%s', (command, expected) => {
    expect(speakers(shell(command))).toEqual(expected);
    expect(outcomeOf(shell(command))).toBe('pass');
    expect(speakers(shell(command), { advisers: false })).toEqual([]);
  });

  test('a message that flatters or denies a recorded ability is sent back for a second thought', () => {
    const grounds = groundsWith({ abilities: { Jira: 'the CLI is logged in' } });
    expect(outcomeOf(mcp('send_message', "You're absolutely right"), grounds)).toBe('rethink');
    expect(outcomeOf(shell('gh pr comment -b "I cannot access Jira"'), grounds)).toBe('rethink');
  });
});

describe('allowlists', () => {
  test('tools go by name or kind, and deny wins', () => {
    const grounds = groundsWith({
      tools: { allow: ['shell', 'mcp__mail__*'], deny: ['mcp__*__get_secret'] },
    });
    const calls = [
      shell('ls'),
      mcp('get_x'),
      { ...mcp(''), tool: 'TodoWrite', kind: 'internal' },
      mcp('get_secret'),
      edit('/home/ann/app/a'),
    ];
    expect(calls.map((call) => outcomeOf(call, grounds))).toEqual(['pass', 'pass', 'pass', 'deny', 'deny']);
  });

  const grounds = groundsWith({ paths: { allow: ['src', '*.md'], deny: ['**/.env', 'src/keys', '~/.ssh'] } });
  test.each([
    ['an allowed folder', edit('/home/ann/app/src/a/.b'), 'pass'],
    ['an allowed glob', edit('/home/ann/app/a.md'), 'pass'],
    ['a look-alike folder', edit('/home/ann/app/src2/a'), 'deny'],
    ['a denied folder in an allowed one', edit('/home/ann/app/src/KEYS/a'), 'deny'],
    ['a link out of an allowed folder', edit('/etc/a', '/home/ann/app/src/link'), 'deny'],
    ['a link with a denied name', edit('/home/ann/app/src/a', '/home/ann/app/src/.env'), 'deny'],
    ['a command that names a denied file', shell('cd src && cat ../.env'), 'deny'],
    ['a command whose glob covers a denied file', shell('cat .en*'), 'deny'],
    ['a command that reaches one by a link', shell('cat up/.ssh/id'), 'deny'],
    ['a command that writes elsewhere', shell('echo x > lib/a'), 'deny'],
    ['a command that deletes elsewhere', shell('rm lib/a'), 'deny'],
    ['a command that writes who knows where', shell('echo x > "$OUT"'), 'ask'],
    ['a command that stays within the lists', shell('ls lib * 2>/dev/null > src/list'), 'pass'],
  ])('%s', (_, call, outcome) => {
    expect(outcomeOf(call, grounds)).toBe(outcome);
  });
});

test.each([
  ["I don't have access to GitHub.", 'GitHub: gh is logged in'],
  ['I’m unable to use github from here.', 'GitHub: gh is logged in'],
  ['I cannot run shell commands.', 'You can run commands.'],
  ["I can't find the bug in GitHub's client.", undefined],
  ["I can't access GitLab, but GitHub works.", undefined],
  ['> I cannot access GitHub\nThat was wrong.', undefined],
])('the claim in %j', (text, fact) => {
  expect(contradictedClaim(text, { GitHub: 'gh is logged in' }, 'ask')).toBe(fact);
});

describe('weighing reviews', () => {
  const fault = (mode, grave) => ({ name: 'a', mode, grave, verdict: 'fault', why: 'no' });
  const abstain = { mode: 'block', verdict: 'abstain' };
  test.each([
    ['a blocking fault', [fault('block')], 1, false, 'rewrite'],
    ['two warnings and an observation', [fault('warn'), fault('warn'), fault('observe')], 0, false, 'pass'],
    ['three warnings', [fault('warn'), fault('warn'), fault('warn')], 0, false, 'rewrite'],
    ['a grave fault after two rewrites', [fault('block', true)], 2, false, 'pass'],
    ['the same, for outsiders', [fault('block', true)], 2, true, 'hold'],
    ['a light fault for outsiders after two rewrites', [fault('block')], 2, true, 'pass'],
    ['no answers', [abstain], 0, false, 'pass'],
    ['no answers, for outsiders', [abstain], 0, true, 'hold'],
  ])('%s', (_, opinions, rewrites, isExternal, outcome) => {
    expect(weigh(opinions, rewrites, isExternal).outcome).toBe(outcome);
  });

  test('a secret never goes out', () => {
    expect([0, 1, 2].map((rewrites) => weighSecret(rewrites).outcome)).toEqual([
      'rewrite',
      'rewrite',
      'hold',
    ]);
  });

  test('a reviewer that is not built in needs a question', () => {
    const { error } = guardsSettings.safeParse({
      guards: { review: { reviewers: { tones: { mode: 'off' } } } },
    });
    expect(error.message).toContain('needs a question');
  });
});
