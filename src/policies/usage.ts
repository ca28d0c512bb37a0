/** What has been used, and what follows from it: which path Claude work takes, and when a past choice is stale. */

export interface Tokens {
  /** Input that was not read from the cache. */
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** At list prices, where the CLI says. */
  costUsd?: number;
  /** Reckoned from the texts' lengths, as a REPL that keeps no transcript does not say. */
  estimated?: true;
}

export interface UsageWindow {
  /** `five-hour`, `weekly`, or `<n>-minute`. */
  name: string;
  usedPercent: number;
  /** Epoch milliseconds. */
  resetsAt: number;
}

/** This month's SDK credit. Null is unknown. */
export type CostSnapshot = { totalUsd: number; remainingUsd: number } | null;

const MARGIN = 0.1;
const LARGE_FALL = 0.25;

export const hasSpareCredit = (credit: CostSnapshot): boolean =>
  credit !== null && credit.remainingUsd > credit.totalUsd * MARGIN;

export type Shift = 'known-changed' | 'margin-crossed' | 'large-fall';

/** Why a choice made at `before` should be made again, if it should. */
export function materialShift(before: CostSnapshot, now: CostSnapshot): Shift | undefined {
  if (!before || !now) return before === now ? undefined : 'known-changed';
  if (hasSpareCredit(before) !== hasSpareCredit(now)) return 'margin-crossed';
  const fall = before.remainingUsd - now.remainingUsd;
  return fall > 0 && fall >= now.totalUsd * LARGE_FALL ? 'large-fall' : undefined;
}

export interface Candidate {
  draws: 'subscription' | 'sdk-credit';
  isDegraded: boolean;
}

/** The order in which to try one framework's adapters. Credit is read only when there is a choice to make. */
export function rankAdapters<Adapter extends Candidate>(
  candidates: Adapter[],
  readCredit: () => CostSnapshot,
): Adapter[] {
  const sound = candidates.filter(({ isDegraded }) => !isDegraded);
  if (sound.length < 2) return sound.length > 0 ? sound : candidates;
  let preferred: Candidate['draws'] = 'subscription';
  try {
    if (hasSpareCredit(readCredit())) preferred = 'sdk-credit';
  } catch {
    // Credit that cannot be read is unknown, which means the subscription.
  }
  return sound.toSorted((a, b) => Number(b.draws === preferred) - Number(a.draws === preferred));
}

const CHARACTERS_PER_TOKEN = 4;

export const estimateTokens = (prompt: string, reply: string): Tokens => ({
  inputTokens: Math.ceil(prompt.length / CHARACTERS_PER_TOKEN),
  outputTokens: Math.ceil(reply.length / CHARACTERS_PER_TOKEN),
  cachedTokens: 0,
  estimated: true,
});

export function sumTokens(a: Tokens | null, b: Tokens | null): Tokens | null {
  if (!a || !b) return a ?? b;
  return {
    ...a,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    costUsd: a.costUsd && a.costUsd + (b.costUsd ?? 0),
  };
}

const NEARLY_SPENT_PERCENT = 80;

/** Empty if nothing is known. */
export function describeUsage(
  windows: (UsageWindow & { framework: string; readAt: number })[],
  credit: CostSnapshot,
): string {
  const time = (at: number): string =>
    new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const strained = windows.filter(({ usedPercent }) => usedPercent >= NEARLY_SPENT_PERCENT);
  return [
    ...windows.map(
      ({ framework, name, usedPercent, resetsAt, readAt }) =>
        `${framework}, ${name}: ${usedPercent}% used, resets ${time(resetsAt)} (read ${time(readAt)})`,
    ),
    ...(credit
      ? [`SDK credit: $${credit.remainingUsd.toFixed(2)} of $${credit.totalUsd.toFixed(2)} left this month`]
      : []),
    ...new Set(strained.map(({ framework }) => `${framework} is near its limit: keep it for what matters.`)),
  ].join('\n');
}
