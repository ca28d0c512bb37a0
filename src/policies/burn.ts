/** Tells when one source of prompts is using far more tokens than it should. */
import { createHash } from 'node:crypto';

/** Prompts from one template share their opening, and so their key. */
export function attributionKey(component: string, prompt: string): string {
  const digest = createHash('sha256').update(prompt.slice(0, 256)).digest('hex').slice(0, 8);
  return `${component || 'unknown'}::${prompt ? digest : 'nonprompt'}`;
}

export interface KeyUse {
  key: string;
  lastHour: number;
  lastDay: number;
  /** Of every key together. */
  allLastDay: number;
}

const SHARE = 0.25;
const SPIKE_TOKENS = 10_000_000;
const WEEK_HOURS = 7 * 24;

/** Why a key counts as burning, if it does. `minTokens` keeps the only key of a quiet day from being one. */
export function burnOf(
  { lastHour, lastDay, allLastDay }: KeyUse,
  minTokens: number,
  hours: () => { hoursAgo: number; tokens: number }[],
): string | undefined {
  if (lastHour === 0) return undefined;
  if (lastDay >= minTokens && lastDay > allLastDay * SHARE)
    return `${lastDay} tokens in 24 hours, ${Math.round((100 * lastDay) / allLastDay)}% of all`;
  if (lastHour <= SPIKE_TOKENS) return undefined;
  const history = new Map(hours().map(({ hoursAgo, tokens }) => [hoursAgo, tokens]));
  if (Math.max(...history.keys()) < WEEK_HOURS) return undefined;
  const week = Array.from({ length: WEEK_HOURS }, (_, n) => history.get(n + 1) ?? 0).sort((a, b) => a - b);
  const median = week[WEEK_HOURS / 2] as number;
  return lastHour > 2 * median ? `${lastHour} tokens in an hour, against a usual ${median}` : undefined;
}

/** People's own requests and sessions are reported, and never held back. */
export const mayThrottle = (key: string): boolean => !/^(http|bus|session|unknown)::/.test(key);
