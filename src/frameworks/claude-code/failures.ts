import type { ApiFailure, ErrorKind } from '../framework.js';
import { nextClockTime } from '../reset-time.js';

const KINDS: Record<string, ErrorKind> = {
  authentication_failed: 'auth',
  oauth_org_not_allowed: 'auth',
  billing_error: 'quota',
  rate_limit: 'rate-limit',
  overloaded: 'server',
  server_error: 'server',
  invalid_request: 'bad-request',
  model_not_found: 'bad-request',
};

/** The CLI's error code is too coarse in three cases, which only its wording tells apart. */
export function describeFailure(code: string, message: string, now: number): ApiFailure {
  if (code === 'rate_limit' && !message.includes('API Error')) {
    return { kind: 'quota', message, resetsAt: nextClockTime(message, now) };
  }
  if (/API Error: (Connection|Unable to connect)/.test(message)) return { kind: 'network', message };
  if (message.includes('API Error: 400')) return { kind: 'bad-request', message };
  return { kind: KINDS[code] ?? 'unknown', message: message || code };
}
