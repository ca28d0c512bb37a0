/** What a source of process facts provides. Zombies are left out, and a process that ends mid-read is skipped. */

export interface ProcessEntry {
  pid: number;
  ppid: number;
  /** The kernel's short name for the program (`comm`). */
  name: string;
}

export interface MarkedEntry extends ProcessEntry {
  /** Milliseconds since the epoch. With the pid, it identifies a process. */
  startedAt: number;
  /** The pane's id, when the process bears this home's mark. */
  pane: string | undefined;
}

export interface ProcessInfo extends MarkedEntry {
  argv: string[];
  rssBytes: number;
}

export interface ProcessTable {
  entries(): Promise<ProcessEntry[]>;
  marked(markPrefix: string): Promise<MarkedEntry[]>;
  detailed(markPrefix: string): Promise<ProcessInfo[]>;
  isRunning(pid: number): boolean;
}
