import { expect, test } from 'vitest';
import { changesBetween } from '../../src/policies/changelog.js';
import { isQuestion, mayPipe } from '../../src/policies/peers.js';
import { createCatalog } from '../../src/policies/routing/catalog.js';
import { readShortReply, reasonToAsk } from '../../src/policies/routing/confirmation.js';

test('the catalogue takes the longest key that a pattern continues', () => {
  const catalog = createCatalog({ 'code-review': { model: 'mine', confidence: 'LOW' } });
  const models = ['code-review-go', 'code-reviewer', 'research', 'drafting', 'constructor'].map(
    (it) => catalog.lookUp(it).model,
  );
  expect(models).toEqual(['mine', 'capable', 'balanced', 'capable', 'capable']);
  expect(catalog.version).not.toBe(createCatalog({}).version);
});

test.each([
  ['HIGH', 'v1', 'HIGH', false, undefined],
  ['HIGH', 'v2', 'LOW', true, 'cost-shift'],
  ['HIGH', 'v2', 'MEDIUM', false, 'low-confidence'],
  ['PROVISIONAL', 'v2', 'LOW', false, 'low-confidence'],
  ['LOW', 'v2', 'MEDIUM', false, undefined],
  ['LOW', 'v1', 'LOW', false, undefined],
])(
  'a choice made at %s in v1, with %s at %s and a cost shift %s, asks for %s',
  (was, catalogVersion, confidence, shifted, reason) => {
    expect(
      reasonToAsk({ catalogVersion: 'v1', confidence: was }, { catalogVersion, confidence }, shifted),
    ).toBe(reason);
  },
);

test('only a whole reply is a short one', () => {
  for (const reply of ['c', 'Yes', ' y\n', 'GO', '👍', '👍🏽'])
    expect(readShortReply(reply)).toBe('confirmed');
  for (const reply of ['one-shot', 'oneshot']) expect(readShortReply(reply)).toBe('confirmed-one-shot');
  for (const reply of ['ok but use codex', 'go on', 'not']) expect(readShortReply(reply)).toBeUndefined();
});

test('pipe mode needs trust, quality, a short text, room and a clear answer', () => {
  const trusted = { trust: 'trusted', quality: 70 };
  expect(mayPipe(trusted, 'x'.repeat(2000), 4)).toBe(true);
  expect(mayPipe({ trust: 'untrusted' }, 'x', 0)).toBe(false);
  expect(mayPipe({ ...trusted, quality: 69 }, 'x', 0)).toBe(false);
  expect(mayPipe(trusted, 'x'.repeat(2001), 0)).toBe(false);
  expect(mayPipe(trusted, 'x', 5)).toBe(false);
  expect(['Question.', 'not a question', 'TASK', ''].map(isQuestion)).toEqual([true, false, false, false]);
});

test('an upgrade takes every release that it passes, and a downgrade none', () => {
  const changelog = '# Log\n## Unreleased\nd\n## 0.10.0\nc\n## 0.9.1\nb\n## 0.9.0\na\n';
  expect(changesBetween(changelog, '0.9.0', '0.10.0')).toBe('## 0.10.0\nc\n## 0.9.1\nb');
  expect(changesBetween(changelog, '0.10.0', '0.9.1')).toBe('');
});
