import { afterEach, expect, test, vi } from 'vitest';
import { createRedactor } from '../../src/actors/inspector/redaction.ts';
import { Access } from '../../src/bridges/http/access.ts';

afterEach(() => vi.useRealTimers());

const shows = (secret) => ({ authorization: `Bearer ${secret}` });

test('a link lasts five minutes, and a pass a day, for this token alone', () => {
  vi.useFakeTimers();
  const access = new Access('token');
  const [early, late, pass] = [access.newLink(), access.newLink(), access.newPass()];
  vi.advanceTimersByTime(5 * 60_000 - 1);
  access.check(shows(early.secret), ['link']);
  vi.advanceTimersByTime(1);
  expect(() => access.check(shows(late.secret), ['link'])).toThrow(/expired/);

  new Access('token').check(shows(pass.secret));
  expect(() => new Access('another').check(shows(pass.secret))).toThrow(/Bearer/);
  expect(() => access.check(shows(pass.secret.replace(/^\d+/, pass.expiresAt + 1)))).toThrow(/Bearer/);
  vi.setSystemTime(pass.expiresAt);
  expect(() => access.check(shows(pass.secret))).toThrow(/Bearer/);
});

const redact = createRedactor({ telegram: { token: 'configured-secret' }, workspace: '/work/project' });

test.each([
  [
    { apiKey: 'x', env: { A: 'b' }, inputTokens: 5 },
    { apiKey: '[redacted]', env: '[redacted]', inputTokens: 5 },
  ],
  [['configured-secret in /work/project'], ['[redacted] in /work/project']],
  [new Error(`bad key sk-${'a'.repeat(30)}`), 'Error: bad key [redacted]'],
  ['nats://user:word@host:4222', 'nats://[redacted]@host:4222'],
  [`/bot123456789:${'A'.repeat(35)}/getMe`, '/bot[redacted]/getMe'],
  [{ pending: new Map([['token', 'x']]) }, { pending: '[Map]' }],
])('%o is shown as %o', (value, shown) => expect(redact.value(value)).toEqual(shown));

test('what is shown is small, however large or circular the value', () => {
  const value = { text: 'x'.repeat(2_000_000), list: Array(10_000).fill('item') };
  value.self = value;
  expect(JSON.stringify(redact.value(value)).length).toBeLessThan(10_000);
});
