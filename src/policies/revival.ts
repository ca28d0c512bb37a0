/** When the lifeline starts the next daemon, given how the last ones ended. See specs/lifeline.md. */

export const LIFELINE_VERBS = ['status', 'restart', 'reset', 'doctor'] as const;
export type LifelineVerb = (typeof LIFELINE_VERBS)[number];

export const DOCTOR_LIMIT_MS = 30 * 60_000;

export interface LifelineSettings {
  checkSeconds: number;
  backoffSeconds: number;
  breakerFailures: number;
}

export const LIFELINE_DEFAULTS: LifelineSettings = {
  checkSeconds: 10,
  backoffSeconds: 5,
  breakerFailures: 20,
};

export interface Death {
  at: number;
  /** How long it had been serving. Undefined if it never became ready. */
  servedMs: number | undefined;
  /** By a SIGKILL that the lifeline did not send. */
  wasKilled: boolean;
}

export interface FailureRecord {
  /** The times of those in the last hour. */
  failures: number[];
  /** How many have come since a daemon last served well. */
  streak: number;
  /** How many tries have failed since the breaker opened. Undefined while it is closed. */
  triesWhileOpen?: number;
}

export const CLEAN_RECORD: FailureRecord = { failures: [], streak: 0 };

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const SERVED_WELL_MS = MINUTE;
const BACKOFF_TRIES = 5;

/** The record as it stands once a daemon has been serving for `servedMs`. */
export function afterServing(record: FailureRecord, servedMs = 0): FailureRecord {
  if (servedMs < SERVED_WELL_MS) return record;
  return record.triesWhileOpen === undefined ? { ...record, streak: 0 } : CLEAN_RECORD;
}

export function afterDeath(
  before: FailureRecord,
  { at, servedMs, wasKilled }: Death,
  { backoffSeconds, breakerFailures }: LifelineSettings,
): { record: FailureRecord; waitMs: number } {
  // Being killed says nothing against a daemon that was serving.
  if (wasKilled && servedMs !== undefined) return { record: CLEAN_RECORD, waitMs: 0 };

  const { failures: earlier, streak, triesWhileOpen } = afterServing(before, servedMs);
  const failures = [...earlier.filter((time) => at - time < HOUR), at];
  const record = { failures, streak: streak + 1 };
  if (triesWhileOpen !== undefined || failures.length >= breakerFailures) {
    const tries = (triesWhileOpen ?? -1) + 1;
    return { record: { ...record, triesWhileOpen: tries }, waitMs: tries < 3 ? HOUR / 2 : 2 * HOUR };
  }
  if (streak === 0) return { record, waitMs: 0 };
  const step = (streak - 1) % (BACKOFF_TRIES + 1);
  return { record, waitMs: step < BACKOFF_TRIES ? backoffSeconds * 1000 * 2 ** step : 5 * MINUTE };
}
