/**
 * Ends the processes of a pane, or of a whole home. This is the only place that signals them, and it signals only
 * those that bear the mark or descend from one that does. They get SIGHUP and SIGTERM, then SIGKILL when the grace
 * runs out. It resolves as soon as a fresh look finds none, and throws when one survives SIGKILL.
 */
import type { MarkedEntry } from './process-table.js';
import { isRunning, listMarks, withDescendants } from './processes.js';
import { waitUntil } from './wait.js';

/** A running program may have state to save. What a dead one left behind only delays its successor. */
const GRACE_MS = { running: 500, leftovers: 50 } as const;
const KILL_TIMEOUT_MS = 5_000;

export interface Sweep {
  home: string;
  /** Every pane of the home when left out. */
  pane?: string;
  grace: keyof typeof GRACE_MS;
  /** Closes the terminal. Called once the family is known, because orphans cannot be traced to their parents. */
  hangUp: () => unknown;
}

export async function sweep({ home, pane, grace, hangUp }: Sweep): Promise<void> {
  const known = new Set<string>();
  const identify = (entry: MarkedEntry): string => `${entry.pid}@${entry.startedAt}`;
  const isMarked = (entry: MarkedEntry): boolean => (pane ? entry.pane === pane : entry.pane !== undefined);
  const find = async (): Promise<MarkedEntry[]> => {
    // We bear a mark ourselves when something in a pane started us.
    const entries = (await listMarks(home)).filter((entry) => entry.pid !== process.pid);
    const roots = entries.filter((entry) => isMarked(entry) || known.has(identify(entry)));
    const family = withDescendants(roots, entries);
    for (const entry of family) known.add(identify(entry));
    return family;
  };

  const family = await find();
  // The launcher must go before its program does, or it would record an exit.
  const pids = new Set(family.map((entry) => entry.pid));
  const eldest = family.filter((entry) => !pids.has(entry.ppid));
  // SIGCONT lets a stopped process act on the others.
  signal(withDescendants(eldest, family), 'SIGHUP', 'SIGTERM', 'SIGCONT');

  const finish = async (): Promise<void> => {
    await allGone(family, GRACE_MS[grace]);
    const deadline = performance.now() + KILL_TIMEOUT_MS;
    // Looking again also finds what was forked since the last look.
    for (let left = await find(); left.length > 0; left = await find()) {
      if (performance.now() > deadline) {
        throw new Error(`Processes survived SIGKILL: ${left.map((entry) => entry.pid).join(', ')}`);
      }
      signal(left, 'SIGKILL');
      await allGone(left, GRACE_MS.leftovers);
    }
  };
  try {
    await hangUp();
  } finally {
    await finish();
  }
}

function allGone(entries: MarkedEntry[], timeoutMs: number): Promise<boolean> {
  return waitUntil(() => !entries.some((entry) => isRunning(entry.pid)), timeoutMs);
}

function signal(entries: MarkedEntry[], ...signals: NodeJS.Signals[]): void {
  for (const { pid } of entries) {
    try {
      for (const name of signals) process.kill(pid, name);
    } catch {
      // It has gone already, or it is out of our reach and the next look will find it again.
    }
  }
}
