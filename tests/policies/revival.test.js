import { expect, test } from 'vitest';
import { afterDeath, CLEAN_RECORD, LIFELINE_DEFAULTS } from '../../src/policies/revival.js';

/** The seconds waited after each death, on a clock that only lives and waits move. */
function waitsAfter(deaths) {
  let [record, at] = [CLEAN_RECORD, 0];
  return deaths.map((death) => {
    at += death.servedMs ?? 0;
    const next = afterDeath(record, { wasKilled: false, ...death, at }, LIFELINE_DEFAULTS);
    record = next.record;
    at += next.waitMs;
    return next.waitMs / 1000;
  });
}
const times = (count, value) => Array(count).fill(value);

test('a crash loop is restarted at once, then backs off, then opens the breaker for good', () => {
  const round = [5, 10, 20, 40, 80, 300];
  expect(waitsAfter(times(25, {}))).toEqual([
    0,
    ...round,
    ...round,
    ...round,
    ...times(3, 1800),
    ...times(3, 7200),
  ]);
});

test('a minute of serving ends the backoff, and closes an open breaker', () => {
  expect(waitsAfter([{}, {}, {}, { servedMs: 60_000 }, {}])).toEqual([0, 5, 10, 0, 5]);
  expect(waitsAfter([...times(20, {}), { servedMs: 60_000 }, {}]).slice(-3)).toEqual([1800, 0, 5]);
});

test('twenty crashes open the breaker only within one hour', () => {
  expect(waitsAfter(times(20, { servedMs: 120_000 })).at(-1)).toBe(1800);
  expect(waitsAfter(times(50, { servedMs: 240_000 }))).toEqual(times(50, 0));
});

test('kills of a serving daemon never wait, but kills of one that is starting do', () => {
  expect(waitsAfter(times(200, { wasKilled: true, servedMs: 1 }))).toEqual(times(200, 0));
  expect(waitsAfter(times(3, { wasKilled: true }))).toEqual([0, 5, 10]);
});
