// The parsers that we wrote ourselves, on arbitrary input and on 1 MiB of the most awkward.
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parsePattern } from '../src/bus/subject.js';
import { frameworks } from '../src/frameworks/index.js';
import { cleanInput } from '../src/frameworks/input.js';
import { readMenu } from '../src/frameworks/menus.js';
import { takeAttachments } from '../src/policies/attachments.js';
import { PART_LENGTH, plain, split } from '../src/policies/rich-text.js';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns: 500 });
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
const screenOf = (lines, cursor = { x: 2, y: 1 }) => ({ lines, cursor, title: '' });

function tokensOf(pattern) {
  try {
    return parsePattern(pattern);
  } catch (error) {
    if (error.code !== 'invalid_subject') throw error;
  }
}

test('a pattern is accepted exactly when it meets the grammar', () => {
  const grammar = /^((?!>\.)[^\s.]+\.)*[^\s.]+$/;
  check(textOf('a', 'é', '.', '.', '*', '>', ' ', '\n'), (pattern) => {
    expect(tokensOf(pattern)?.join('.')).toBe(grammar.test(pattern) ? pattern : undefined);
  });
});

describe('on any screen', () => {
  const line = textOf(
    '❯ ',
    '› ',
    '> ',
    '─',
    '  ',
    '1. ',
    'Yes',
    'Skip',
    'esc to interrupt',
    '日本',
    '\ud800',
  );
  const screens = fc
    .tuple(fc.array(line, { maxLength: 12 }), fc.record({ x: fc.nat(5), y: fc.nat(14) }))
    .map(([lines, cursor]) => screenOf(lines, cursor));

  test.each(Object.entries(frameworks))('%s presses no key unless it knows the heading', (_, framework) => {
    check(screens, (screen) => {
      expect(['ready', 'busy', 'unknown']).toContain(framework.readScreen(screen).state);
    });
  });

  test('a menu is read back as it was drawn', () => {
    const options = fc.array(fc.stringMatching(/^[A-Za-z][a-z ,]{0,20}$/), { minLength: 2, maxLength: 9 });
    check(screens, options, fc.nat(), fc.boolean(), ({ lines }, options, nth, isNumbered) => {
      const selected = nth % options.length;
      const rows = options.map(
        (label, n) => `${n === selected ? '❯' : ' '} ${isNumbered ? `${n + 1}. ` : ''}${label}`,
      );
      const menu = readMenu(screenOf([...lines, '────', 'Which?', ...rows]));
      expect(menu).toEqual({ question: 'Which?', options, selected });
    });
  });
});

test('the parts of a split text join up to it again, each within the limit', () => {
  const piece = fc.constantFrom('a', 'wörd'.repeat(700), 'b ', 'c\n', 'd\n\n', '😀'.repeat(1500));
  check(fc.array(piece, { maxLength: 8 }), (pieces) => {
    const whole = `${pieces.join('')}.`;
    const parts = split(plain(whole)).map(({ text }) => text);
    expect(parts.join('') === whole).toBe(true);
    expect(parts.filter((part) => part.length > PART_LENGTH)).toEqual([]);
  });
});

describe('1 MiB is read in linear time by', () => {
  const screenReaders = [readMenu, ...Object.values(frameworks).map(({ readScreen }) => readScreen)];
  const readers = {
    subjects: tokensOf,
    screens: (text) =>
      [[text], text.split('\n')].flatMap((lines) => screenReaders.map((read) => read(screenOf(lines)))),
    escaping: (text) => Object.values(frameworks).map((framework) => cleanInput(framework, text)),
    attachments: takeAttachments,
    splitting: (text) => split(plain(text)),
  };
  const units = [' ', '\n', 'a', 'a.', '.png ', '@', '\u200D', '❯ a\n', '─', '[[attach:'];

  // Linear work takes a fraction of a second and quadratic work many minutes, so the limit holds on any machine.
  test.each(Object.entries(readers))('%s', (_, read) => {
    for (const unit of units) {
      const text = `a${unit.repeat(2 ** 20 / unit.length)}!`;
      const run = () => runInNewContext('read(text)', { read, text }, { timeout: 20_000 });
      expect(run, JSON.stringify(unit)).not.toThrow();
    }
  });
});
