import { expect, test } from 'vitest';
import { canonicalEvents as fromClaude } from '../../src/frameworks/claude-code/headless.js';
import { canonicalEvents as fromCodex } from '../../src/frameworks/codex-cli/headless.js';
import { deriveSignature } from '../../src/frameworks/screens.js';
import { attributionKey, burnOf, mayThrottle } from '../../src/policies/burn.js';
import { FairQueue } from '../../src/policies/fair-queue.js';
import { materialShift, rankAdapters } from '../../src/policies/usage.js';

const left = (remainingUsd) => ({ totalUsd: 200, remainingUsd });
const pool = { draws: 'subscription', isDegraded: false };
const sdk = { draws: 'sdk-credit', isDegraded: false };
const unreadable = () => {
  throw new Error('unreadable');
};

test.each([
  ['credit above the margin', [pool, sdk], () => left(20.01), [sdk, pool]],
  ['credit at the margin', [sdk, pool], () => left(20), [pool, sdk]],
  ['unknown credit', [sdk, pool], () => null, [pool, sdk]],
  ['credit that cannot be read', [sdk, pool], unreadable, [pool, sdk]],
  ['a degraded pool', [{ ...pool, isDegraded: true }, sdk], () => null, [sdk]],
  ['one candidate', [sdk], () => left(0), [sdk]],
  ['none', [], () => null, []],
])('routing with %s', (_, candidates, credit, order) => {
  expect(rankAdapters(candidates, credit)).toEqual(order);
});

test.each([
  [null, null, undefined],
  [null, left(200), 'known-changed'],
  [left(200), null, 'known-changed'],
  [left(200), left(20), 'margin-crossed'],
  [left(20), left(21), 'margin-crossed'],
  [left(200), left(150), 'large-fall'],
  [left(200), left(151), undefined],
  [left(50), left(200), undefined],
])('the shift from %o to %o is %s', (before, now, shift) => {
  expect(materialShift(before, now)).toBe(shift);
});

test('callers take turns, each in its own order', () => {
  const queue = new FairQueue();
  const items = ['a1', 'a2', 'a3', 'b1', 'c1', 'b2'].map((name) => ({ caller: name[0], name }));
  for (const item of items) queue.add(item);
  queue.remove(items[4]);
  queue.remove(items[4]);
  expect(Array.from({ length: queue.size }, () => queue.take().name)).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
});

test("a key is the component and a hash of the prompt's opening", () => {
  expect(attributionKey('gate', 'abc')).toBe('gate::ba7816bf');
  expect(attributionKey('', '')).toBe('unknown::nonprompt');
  expect(attributionKey('gate', `${'x'.repeat(256)}1`)).toBe(attributionKey('gate', `${'x'.repeat(256)}2`));
  expect(['gate::1', 'unknown::1', 'http::1', 'session::1'].filter(mayThrottle)).toEqual(['gate::1']);
});

test('a key burns by its share of the day, or by a spike after a week of history', () => {
  const hours = (count, tokens) => () =>
    Array.from({ length: count }, (_, hoursAgo) => ({ hoursAgo, tokens }));
  const share = { lastHour: 5, lastDay: 260, allLastDay: 1000 };
  expect(burnOf(share, 100, hours(0))).toMatch('26% of all');
  expect(burnOf({ ...share, lastDay: 250 }, 100, hours(0))).toBeUndefined();
  expect(burnOf({ ...share, lastHour: 0 }, 100, hours(0))).toBeUndefined();
  expect(burnOf(share, 261, hours(0))).toBeUndefined();
  const spike = { lastHour: 11e6, lastDay: 20e6, allLastDay: 1e9 };
  expect(burnOf(spike, 100, hours(170, 5e6))).toMatch('in an hour');
  expect(burnOf(spike, 100, hours(170, 6e6))).toBeUndefined();
  expect(burnOf(spike, 100, hours(100, 1))).toBeUndefined();
});

test('an unknown native event passes through', () => {
  const event = { type: 'system', subtype: 'novelty' };
  expect(fromClaude(event)).toEqual([{ type: 'provider-raw', nativeName: 'system/novelty', payload: event }]);
  expect(fromCodex({ method: 'novelty', params: { a: 1 } }, null)).toEqual([
    { type: 'provider-raw', nativeName: 'novelty', payload: { a: 1 } },
  ]);
});

test('a signature is derived from an empty box, and not from a menu', () => {
  const rule = '═'.repeat(40);
  const cursor = { x: 2, y: 1 };
  expect(deriveSignature({ lines: [rule, '▶', rule], cursor })).toEqual({ marker: '▶', rule: '═' });
  expect(deriveSignature({ lines: [rule, '▶ Yes', '  No', rule], cursor })).toBeUndefined();
});
