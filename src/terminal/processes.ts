/** The machine's live processes, and which of them bear a home's mark. Nothing here sends a signal. */
import { markPrefix } from './mark.js';
import type { MarkedEntry, ProcessEntry, ProcessInfo, ProcessTable } from './process-table.js';
import { procfsTable } from './procfs-table.js';
import { psTable } from './ps-table.js';

export type { ProcessEntry, ProcessInfo } from './process-table.js';

const table: ProcessTable = process.platform === 'linux' ? procfsTable : psTable;

/** Every process but zombies and kernel threads. */
export function listProcesses(home: string): Promise<ProcessInfo[]> {
  return table.detailed(markPrefix(home));
}

/** As `listProcesses`, without the cost of arguments and memory. */
export function listMarks(home: string): Promise<MarkedEntry[]> {
  return table.marked(markPrefix(home));
}

/** Breadth first, without `pid` itself. */
export async function descendantsOf(pid: number): Promise<ProcessEntry[]> {
  const entries = await table.entries();
  const roots = entries.filter((entry) => entry.ppid === pid);
  return withDescendants(roots, entries).map(({ pid, ppid, name }) => ({ pid, ppid, name }));
}

export function isRunning(pid: number): boolean {
  return table.isRunning(pid);
}

/** The roots, then all that descend from them, breadth first. */
export function withDescendants<T extends ProcessEntry>(roots: T[], entries: T[]): T[] {
  // Iterating over a set also visits what is added meanwhile.
  const family = new Set(roots);
  for (const parent of family) {
    for (const entry of entries) if (entry.ppid === parent.pid) family.add(entry);
  }
  return [...family];
}
