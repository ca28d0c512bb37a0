/** The one error that the bus raises itself. Callers branch on `code`. */
export type BusErrorCode =
  'invalid_subject' | 'invalid_option' | 'max_payload' | 'no_responders' | 'timeout' | 'draining' | 'closed';

export class BusError extends Error {
  override readonly name = 'BusError';

  constructor(
    readonly code: BusErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Throws `invalid_option` unless the limit is absent, a whole number above zero, or `Infinity`. */
export function checkLimit(name: string, limit: number | undefined): void {
  if (limit === undefined || limit === Infinity || (Number.isInteger(limit) && limit > 0)) return;
  throw new BusError('invalid_option', `${name} must be a whole number above zero, not ${limit}`);
}
