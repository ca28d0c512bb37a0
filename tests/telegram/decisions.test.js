import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createActor, fromPromise, SimulatedClock } from 'xstate';
import { gather } from '../../src/bridges/telegram/gathering.js';
import { telegramOptions } from '../../src/bridges/telegram/settings.js';
import { pollerMachine } from '../../src/machines/poller.js';
import { takeAttachments } from '../../src/policies/attachments.js';
import { fromMarkdown, plain, split } from '../../src/policies/rich-text.js';
import { freeAt, spareShare, spend } from '../../src/policies/send-budget.js';
import { checkText, LIMITS } from '../support/bot-api.js';

describe('Markdown', () => {
  const spans = ({ text, entities }) =>
    entities.map(({ type, offset, length }) => `${type}:${text.substr(offset, length)}`);

  test.each([
    ['😀 **a `b` c**', '😀 a b c', ['bold:a ', 'code:b', 'bold: c']],
    ['[site](https://example.com) [file](src/a.ts)', 'site file (src/a.ts)', ['text_link:site']],
    ['# Title\n- a\n  - b\n- [x] c', 'Title\n\n• a\n  • b\n• ☑ c', ['bold:Title']],
    ['1. Run:\n   ```sh\n   if x\n     y\n   ```\n3. End', '1. Run:\nif x\n  y\n3. End', ['pre:if x\n  y']],
    ['| a |\n|---|\n| 1 |', '| a |\n|---|\n| 1 |', ['pre:| a |\n|---|\n| 1 |']],
    ['> a `b`\n> > c', 'a b\n\nc', ['blockquote:a b\n\nc']],
    ['<b>x</b> &amp; a_b_c', '<b>x</b> &amp; a_b_c', []],
    ['[error]: timeout', '[error]: timeout', []],
  ])('%j', (markdown, text, expected) => {
    const formatted = fromMarkdown(markdown);
    expect([formatted.text, spans(formatted)]).toEqual([text, expected]);
  });

  test('any of it splits into messages that Telegram takes, with no word lost', () => {
    const marks = [
      '**',
      '_',
      '`',
      '~~',
      '\n```\n',
      '\n> ',
      '\n- ',
      '\n\n',
      '# ',
      ' ',
      '[',
      '](https://a.example)',
      '<',
      '😀',
    ];
    const piece = fc.constantFrom(...marks, 'wörd', 'wörd', '😀'.repeat(1000), '**wörd** '.repeat(60));
    const words = (text) => text.match(/wörd|😀/gu)?.length ?? 0;
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
        const parts = split(fromMarkdown(pieces.join('')));
        parts.forEach(checkText);
        expect(words(parts.map(({ text }) => text).join(''))).toBe(words(pieces.join('')));
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  test('a code block that is split is code in each part, cut at a line', () => {
    const parts = split(fromMarkdown(`\`\`\`ts\n${'let a = 1;\n'.repeat(500)}\`\`\``));
    expect(parts.map(({ entities }) => entities)).toEqual(
      parts.map(({ text }) => [{ type: 'pre', language: 'ts', offset: 0, length: text.length }]),
    );
    expect(parts[1].text).toMatch(/^let/);
    expect(split(plain(' \u200B\n'))).toEqual([]);
  });

  test('text that would hold up the lexer for minutes stays plain', () => {
    const text = `**a** ${'[a]('.repeat(20_000)}`;
    expect(fromMarkdown(text)).toEqual(plain(text));
  });

  test('a marker counts only on a line of its own, outside code', () => {
    const kept = 'Write [[attach: a]] so:\n```\n[[attach: b]]\n```';
    expect(takeAttachments(`${kept}\n[[attach: c d.png]]`)).toEqual({ text: kept, paths: ['c d.png'] });
  });
});

describe("a group's budget", () => {
  const { limits } = telegramOptions.parse({});
  const timesOf = (count, share) => {
    const all = [limits.chat, limits.group];
    let sentAt = [];
    return Array.from({ length: count }, () => {
      sentAt = spend(sentAt, all, freeAt({ pausedUntil: 0, sentAt }, all.map(share)));
      return Math.floor(sentAt.at(-1) / 1000);
    });
  };

  test('follows the published limits, and gives 50 answers in 130 seconds', () => {
    expect(limits).toEqual(LIMITS);
    const seconds = timesOf(50, (limit) => limit);
    expect([1, 19, 20, 40, 49].map((index) => seconds[index])).toEqual([1, 19, 60, 120, 129]);
  });

  test('keeps half from progress', () => {
    expect(timesOf(11, spareShare).slice(-2)).toEqual([9, 60]);
  });
});

describe('gathering', () => {
  const long = 'a'.repeat(4096);
  const groupOf = (...arrivals) =>
    gather(
      arrivals.map(([receivedAt, message], seq) => ({
        seq,
        receivedAt,
        message: { date: 0, from: { id: 1 }, ...message },
      })),
    ).group.map(({ seq }) => seq);

  test("a paste skips another sender's message, and takes no late part, command or older backlog", () => {
    expect(
      groupOf(
        [0, { text: long }],
        [9, { text: 'x', from: { id: 2 } }],
        [60, { text: 'y' }],
        [70, { text: 'z' }],
      ),
    ).toEqual([0, 2]);
    expect(groupOf([0, { text: long }], [1500, { text: 'y' }])).toEqual([0]);
    expect(groupOf([0, { text: long }], [60, { text: '/interrupt' }])).toEqual([0]);
    expect(groupOf([0, { text: long }], [0, { text: 'y', date: 600 }])).toEqual([0]);
  });

  test('albums do not mix', () => {
    expect(
      groupOf([0, { media_group_id: 'a' }], [1, { media_group_id: 'b' }], [900, { media_group_id: 'a' }]),
    ).toEqual([0, 2]);
  });
});

test('the poller confirms only what was committed, backs off, and reports each cause once', async () => {
  const [clock, polls, events] = [new SimulatedClock(), [], []];
  const actors = {
    connect: fromPromise(async () => {}),
    poll: fromPromise(
      ({ input }) => new Promise((resolve, reject) => polls.push({ ...input, resolve, reject })),
    ),
  };
  const actor = createActor(pollerMachine.provide({ actors }), { clock });
  actor.on('*', ({ type, cause }) => events.push(cause ?? type));
  const settle = (act) => new Promise((resolve) => setImmediate(resolve, act()));
  const failsFor = async (ms, failure) => {
    await settle(() => polls.at(-1).reject(failure));
    await settle(() => clock.increment(ms - 1));
    expect(actor.getSnapshot().value).toBe('degraded');
    await settle(() => clock.increment(1));
    expect(actor.getSnapshot().value).toBe('polling');
  };

  await settle(() => actor.start());
  await settle(() => polls.at(-1).resolve(501));
  await failsFor(500, { message: 'conflict' });
  await failsFor(1000, { message: 'conflict' });
  await failsFor(90_000, { message: 'flood', retryAfterMs: 90_000 });
  expect(polls.at(-1)).toMatchObject({ offset: 501, waitSeconds: 1 });
  await settle(() => polls.at(-1).resolve(undefined));
  expect(polls.at(-1)).toMatchObject({ offset: undefined, waitSeconds: 30 });
  expect(events).toEqual(['conflict', 'flood', 'healed']);
  await failsFor(4000, { message: 'conflict' });
  actor.stop();
});
