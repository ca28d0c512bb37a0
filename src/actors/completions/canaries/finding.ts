import { ProviderError } from '../../../frameworks/worker.js';

export interface Finding {
  check: 'round-trip' | 'event-vocabulary' | 'ready-prompt' | 'hook-contract' | 'transcript-layout';
  /** `skipped`: an outage kept the check from proving anything. */
  outcome: 'pass' | 'self-healed' | 'llm-confirmed' | 'fail' | 'skipped';
  adapter?: string;
  detail?: string;
}

/** A pass, unless something is missing. */
export const lacking = (check: Finding['check'], missing: string[]): Finding =>
  missing.length > 0
    ? { check, outcome: 'fail', detail: `missing: ${missing.join(', ')}` }
    : { check, outcome: 'pass' };

const OUTAGES = ['auth', 'quota', 'rate-limit', 'network', 'server', 'queue-full', 'throttled'];

export function findingOf(check: Finding['check'], error: unknown): Finding {
  const isOutage = error instanceof ProviderError && OUTAGES.includes(error.kind);
  return { check, outcome: isOutage ? 'skipped' : 'fail', detail: (error as Error).message };
}
