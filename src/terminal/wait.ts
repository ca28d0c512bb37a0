/** Waiting for what the system sends no event for, such as the death of a process that is not our child. */
import { setTimeout as delay } from 'node:timers/promises';

const LONGEST_PAUSE_MS = 20;

/** Checks at once, then ever less often. Resolves false when the time runs out first. */
export async function waitUntil(
  condition: () => boolean | Promise<boolean>,
  timeoutMs: number,
): Promise<boolean> {
  const start = performance.now();
  while (!(await condition())) {
    const waited = performance.now() - start;
    if (waited >= timeoutMs) return false;
    await delay(Math.min(1 + waited / 8, LONGEST_PAUSE_MS));
  }
  return true;
}
