import type { FastifyError } from 'fastify';
import { BusError } from '../../bus/index.js';
import { Refusal } from '../../policies/refusal.js';

/** What to tell the caller of an error. Undefined for a bug, whose details belong in the log alone. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof BusError) {
    if (error.code === 'invalid_subject') return new Refusal(error.code, error.message);
    return new Refusal(
      'unavailable',
      `That part of coppice is not answering (${error.code}). Try again.`,
      503,
    );
  }
  const { code = '', statusCode = 500, message } = error as Partial<FastifyError>;
  if (code.startsWith('SQLITE_'))
    return new Refusal('store_unavailable', `Nothing was stored: ${message}.`, 503);
  if (statusCode === 413)
    return new Refusal('too_large', 'The body is too large. Text may be up to 1 MiB.', 413);
  if (statusCode === 415)
    return new Refusal('not_json', 'Send JSON, with `Content-Type: application/json`.', 415);
  return statusCode < 500 ? new Refusal('invalid_request', String(message), statusCode) : undefined;
}
