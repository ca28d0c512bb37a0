/** Which jobs give way when quota runs short, and when a failing one is worth a word. */

/** The most urgent first. */
export const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

/** The percentage of each usage window at which a priority pauses. */
const PAUSES_AT: Record<string, Record<Priority, number>> = {
  weekly: { low: 75, medium: 85, high: 92, critical: 95 },
  'five-hour': { low: 80, medium: 80, high: 80, critical: 95 },
};

/** Why a job of this priority must wait, if it must. */
export function shedding(
  priority: Priority,
  windows: { name: string; usedPercent: number }[],
): string | undefined {
  const full = windows.find(
    ({ name, usedPercent }) => usedPercent >= (PAUSES_AT[name]?.[priority] ?? Infinity),
  );
  return full && `${Math.round(full.usedPercent)}% of the ${full.name} quota is used`;
}

const RETRY_MINUTES = [1, 5, 15, 30, 60, 120];

/** When to try a run that has been skipped this many times before. Null once it is given up. */
export function retryAt(skips: number, now: number): number | null {
  const wait = RETRY_MINUTES[skips];
  return wait === undefined ? null : now + wait * 60_000;
}

/** True once in each series of failures. */
export const isWorthAlert = (priority: Priority, failures: number): boolean =>
  failures === (priority === 'critical' || priority === 'high' ? 2 : 3);
