import { setTimeout as pause } from 'node:timers/promises';
import type { Scope } from '../../supervisors/index.js';
import type { Runtime } from '../runtime.js';

const DELAY_MS = 1000;

/**
 * Keeps chores off a turn's path: each is done a second or more after it was asked for, one at a time, and once for
 * all the asks with one key. A failure is logged, and the next ask tries again.
 */
export function afterwards<Item>(
  { log }: Runtime,
  { signal }: Scope,
  complaint: string,
  chore: (item: Item) => Promise<void>,
): (key: unknown, item: Item) => void {
  const due = new Set<unknown>();
  let last: Promise<unknown> = Promise.resolve();
  return (key, item) => {
    if (due.has(key)) return;
    due.add(key);
    last = Promise.all([last, pause(DELAY_MS, undefined, { ref: false })])
      .then(() => (due.delete(key) && !signal.aborted ? chore(item) : undefined))
      .catch((error: Error) => signal.aborted || log.warn({ cause: error.message }, complaint));
  };
}
