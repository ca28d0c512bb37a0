/** The catalogue: which tier suits which kind of task. It is data, and the config can add to it or replace entries. */
import { createHash } from 'node:crypto';

/** Lowest first. */
export const CONFIDENCES = ['PROVISIONAL', 'LOW', 'MEDIUM', 'HIGH'] as const;
export type Confidence = (typeof CONFIDENCES)[number];

export interface Entry<Framework = never> {
  /** With none, the topic's own. */
  framework?: Framework;
  model: string;
  confidence: Confidence;
}

/** A key covers itself and every pattern that continues it after a hyphen. */
const BUILT_IN: Record<string, Entry> = {
  code: { model: 'capable', confidence: 'HIGH' },
  agentic: { model: 'capable', confidence: 'HIGH' },
  research: { model: 'balanced', confidence: 'MEDIUM' },
  summarize: { model: 'fast', confidence: 'MEDIUM' },
  draft: { model: 'fast', confidence: 'MEDIUM' },
  extract: { model: 'fast', confidence: 'MEDIUM' },
  'one-liner': { model: 'fast', confidence: 'MEDIUM' },
};
const UNKNOWN: Entry = { model: 'capable', confidence: 'LOW' };

export const isPattern = (text: string): boolean =>
  text.length >= 3 && text.length <= 80 && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(text);

export interface Catalog<Framework> {
  /** Changes whenever an entry does. */
  version: string;
  families: string[];
  lookUp(pattern: string): Entry<Framework>;
}

export function createCatalog<Framework>(configured: Record<string, Entry<Framework>>): Catalog<Framework> {
  const entries = Object.entries({ ...BUILT_IN, ...configured }).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    version: createHash('sha256').update(JSON.stringify(entries)).digest('hex').slice(0, 12),
    families: entries.map(([key]) => key),
    // A key sorts after the keys that it continues, so the last match is the longest.
    lookUp: (pattern) => entries.findLast(([key]) => `${pattern}-`.startsWith(`${key}-`))?.[1] ?? UNKNOWN,
  };
}
