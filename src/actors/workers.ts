/** The workers of a cluster, as the daemon last heard of them. */
import type { FrameworkName } from '../frameworks/index.js';
import type { Completion, CompletionRequest } from './completions/complete.js';
import type { TreeView } from './supervision.js';

export interface WorkerView {
  node: string;
  frameworks: string[];
  workspaces: string[];
  maxSessions: number;
  sessions: number;
  draining: boolean;
}

/** Stands empty until the NATS bridge fills it in. */
export interface Workers {
  list(): WorkerView[];
  /** Each worker's supervision tree, with a root named `node:<name>`. */
  trees(): TreeView[];
  /** Undefined if this node is to answer it itself. */
  complete?(
    request: CompletionRequest & { framework: FrameworkName },
    signal: AbortSignal,
  ): Promise<Completion | undefined>;
}

export const NO_WORKERS: Workers = { list: () => [], trees: () => [] };
