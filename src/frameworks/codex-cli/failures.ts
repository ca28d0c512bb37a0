import { z } from 'zod';
import type { ApiFailure, ErrorKind } from '../framework.js';
import { nextClockTime } from '../reset-time.js';

export const turnError = z.object({ message: z.string(), codex_error_info: z.unknown().optional() });

/** Matched against the error's code and then its wording, as many errors have only the code `other`. */
const KINDS: [RegExp, ErrorKind][] = [
  [/usage_?limit_?exceeded/i, 'quota'],
  [/unauthorized|\b401\b|sign in again/i, 'auth'],
  [/rate_?limit|\b429\b/i, 'rate-limit'],
  [/server_?(error|overloaded)|\b5\d\d\b/i, 'server'],
  [/bad_?request|invalid_request|context_?window|\b40[04]\b/i, 'bad-request'],
  [/connection|disconnected/i, 'network'],
];

export function describeFailure(
  { message, codex_error_info }: z.infer<typeof turnError>,
  now: number,
): ApiFailure {
  const kindOf = (text: string): ErrorKind | undefined => KINDS.find(([pattern]) => pattern.test(text))?.[1];
  const kind = kindOf(JSON.stringify(codex_error_info ?? '')) ?? kindOf(message) ?? 'unknown';
  return { kind, message, resetsAt: kind === 'quota' ? nextClockTime(message, now) : undefined };
}
