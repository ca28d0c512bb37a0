import { setTimeout as pause } from 'node:timers/promises';
import type { Scope } from '../../supervisors/index.js';
import type { Runtime } from '../runtime.js';

const DELAY_MS = 1000;

/**
 * Keeps chores off a turn's path: each is done a second or more after it was asked for, one at a time, and at most
 * once a second for one key. A failure is logged, and the next ask tries again.
 */
export function afterwards<Item>(
  { log }: Runtime,
  { signal }: Scope,
  complaint: string,
  chore: (item: Item) => Promise<void>,
): (key: unknown, item: Item) => void {
  /** With the item of an ask that came while its key waited, and so needs a turn of its own. */
  const due = new Map<unknown, { item: Item } | undefined>();
  let last: Promise<unknown> = Promise.resolve();
  return function ask(key, item) {
    if (due.has(key)) return void due.set(key, { item });
    due.set(key, undefined);
    last = Promise.all([last, pause(DELAY_MS, undefined, { ref: false })])
      .then(() => {
        const again = due.get(key);
        due.delete(key);
        if (signal.aborted) return undefined;
        if (again) ask(key, again.item);
        return chore(item);
      })
      .catch((error: Error) => signal.aborted || log.warn({ cause: error.message }, complaint));
  };
}
