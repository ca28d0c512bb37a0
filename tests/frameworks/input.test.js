import fc from 'fast-check';
import { expect, test } from 'vitest';
import { frameworks } from '../../src/frameworks/index.js';
import { cleanInput } from '../../src/frameworks/input.js';
import { nextClockTime } from '../../src/frameworks/reset-time.js';

const awkward = fc.constantFrom(
  '\x1b[201~',
  '\r',
  '\t',
  '@',
  '\\',
  ' ',
  '\u200B',
  '\u200D',
  '\x9b',
  '\ud800',
  'a',
  '\u0301',
  '🙂',
);
const texts = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 1 })) });

test.each(Object.entries(frameworks))('text cleaned for %s holds no control character', (_, framework) => {
  const isClean = (text) => !/[^\P{Cc}\n\t]/u.test(text) && text.isWellFormed();
  fc.assert(
    fc.property(texts, (text) => isClean(cleanInput(framework, text))),
    { seed: 1, numRuns: 2000 },
  );
});

test('text cleaned for Claude Code holds no file include', () => {
  const clean = (text) => cleanInput(frameworks['claude-code'], text);
  fc.assert(
    fc.property(texts, (text) => !/(^|\s)@\S/.test(clean(text))),
    { seed: 2, numRuns: 2000 },
  );
});

test('a reset time is the next time that the clock shows it', () => {
  const now = Date.parse('2027-01-02T22:10:30Z');
  const reset = (message) => new Date(nextClockTime(message, now)).toISOString();
  expect(reset('resets 11:26pm (UTC)')).toBe('2027-01-02T23:26:00.000Z');
  expect(reset('resets 12am (UTC)')).toBe('2027-01-03T00:00:00.000Z');
  expect(reset('resets 9am (Asia/Tokyo)')).toBe('2027-01-03T00:00:00.000Z');
  expect(nextClockTime('resets Jan 5, 9am (UTC)', now)).toBeUndefined();
});
