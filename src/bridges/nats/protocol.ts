/**
 * What the daemon and its workers say to each other, all under the workers' prefix. Each message states how things
 * stand rather than what changed, so any of them can be lost or repeated.
 */
import type { SessionView } from '../../actors/session/session-list.js';
import type { TreeView } from '../../actors/supervision.js';
import type { FrameworkName } from '../../frameworks/index.js';
import type { Approval } from '../../store/approvals.js';
import type { Lease } from '../../store/leases.js';
import type { Message } from '../../store/messages.js';
import type { Run, RunOutcome } from '../../store/runs.js';
import type { Topic } from '../../store/topics.js';

export interface Names {
  /** Where the bus is open to other clients. */
  open: string;
  workers: string;
  /** The key-value bucket: each live worker's epoch, under its name. */
  leases: string;
  /** The stream of ended turns, which waits for the daemon. */
  reports: string;
}

export const namesUnder = (prefix: string): Names => ({
  open: prefix,
  workers: `${prefix}-workers`,
  leases: `${prefix}-leases`,
  reports: `${prefix}-reports`,
});

/** A request to `node.<name>.sync`: the topic's settings, and the one message that its agent should have. */
export interface Assignment {
  topic: Pick<Topic, 'name' | 'model' | 'permissions' | 'profile'> & {
    framework: FrameworkName;
    workspace: string | null;
  };
  lease: Lease;
  message: Message | undefined;
  /** If the message is an unattended run's, whose stop gate and idle limit are kept where its agent is. */
  run: Run | undefined;
  /** Sent only when it is asked for. */
  memory?: { summary: string | null; turns: Message[] };
}

/** `later`: the worker will publish a snapshot when it is worth asking again. */
export type AssignmentAnswer = 'taken' | 'needs-memory' | 'later';

/** Published to `snapshot` on each change and each renewal. Topics go by name, as their numbers differ by node. */
export interface Snapshot {
  node: string;
  epoch: string;
  frameworks: string[];
  workspaces: string[];
  maxSessions: number;
  draining: boolean;
  sessions: (SessionView & { token: number; started: string | undefined })[];
  approvals: (Approval & { topic: string })[];
  tree: TreeView | undefined;
}

/** Published to `report`, and kept by the stream. */
export interface Report {
  topic: string;
  /** Absent from a worker's own notices, which belong to no leased topic. */
  token: number | undefined;
  message: Message;
  /** Why the worker stopped the run, if it did. */
  runOutcome: RunOutcome | undefined;
  /** The id of the last message that a `/clear` has put out of memory. */
  clearedThrough: string | undefined;
}
