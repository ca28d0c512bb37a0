import type { Scope } from '../supervisors/index.js';

/** Timers stand still while a laptop sleeps, so a time on the wall clock is looked at again this often. */
const LONGEST_WAIT_MS = 60_000;

/** Returns a function that runs `review`, and runs it again at the time that it returns, if any. */
export function alarm(scope: Scope, review: () => number | undefined): () => void {
  let timer: NodeJS.Timeout | undefined;
  scope.defer(() => clearTimeout(timer));
  const ring = scope.guard(() => {
    const next = review();
    clearTimeout(timer);
    if (next !== undefined)
      timer = setTimeout(ring, Math.min(Math.max(next - Date.now(), 1), LONGEST_WAIT_MS));
  });
  return ring;
}
