/** The handle on one run of a supervisor. Refusals are tagged values; none of its promises rejects. */
import type { AnyActorRef } from 'xstate';
import type { SpecError, StartError } from './errors.js';
import type { ExitReason } from './exit-reason.js';
import type { ChildSpec, Restart, Shutdown, Strategy } from './spec.js';

/** `not_running` says that the supervisor itself has ended, or is ending. */
export type Outcome<Refusal extends string> = { ok: true } | { ok: false; error: Refusal | 'not_running' };

export type StartOutcome<Refusal extends string> =
  | { ok: true; ignored?: true }
  | { ok: false; error: Refusal | 'not_running'; cause?: undefined }
  | { ok: false; error: 'start_failed'; cause: StartError }
  | { ok: false; error: 'invalid_spec'; cause: SpecError };

export interface ChildInfo {
  id: string;
  type: 'worker' | 'supervisor';
  status: 'starting' | 'running' | 'stopping' | 'restarting' | 'stopped';
  restart: Restart;
  shutdown: Shutdown;
}

export interface ChildCount {
  specs: number;
  active: number;
  workers: number;
  supervisors: number;
}

export interface TreeNode {
  id: string;
  path: string;
  type: 'worker' | 'supervisor';
  strategy?: Strategy;
  /** The state of a worker's machine as dotted text, such as `live.idle`. With no live machine, the child's status. */
  state: string;
  /** How many times it has been started again, for its own exit or a sibling's, or by hand. */
  restarts: number;
  lastExit?: ExitReason;
  /** In start order. */
  children: TreeNode[];
}

/** Every `path` here starts with the root's id. */
export interface Supervisor {
  readonly path: string;
  /** Resolves once this supervisor and all below it have ended. */
  readonly exited: Promise<ExitReason>;
  startChild(spec: ChildSpec): Promise<StartOutcome<'already_started' | 'already_present' | 'max_children'>>;
  terminateChild(id: string): Promise<Outcome<'not_found'>>;
  restartChild(id: string): Promise<StartOutcome<'not_found' | 'running' | 'restarting' | 'dynamic'>>;
  deleteChild(id: string): Promise<Outcome<'not_found' | 'running' | 'restarting' | 'dynamic'>>;
  /** Newest first. */
  whichChildren(): ChildInfo[];
  countChildren(): ChildCount;
  /** Shuts down the children and then itself. Its own supervisor, if it has one, sees an exit with `shutdown`. */
  stop(): Promise<ExitReason>;
  tree(): TreeNode;
  /** Ends this supervisor or a descendant as `killed`, which is handled as a crash. False if nothing runs there. */
  kill(path: string): boolean;
  /** The running supervisor at a path, anywhere in the tree. */
  lookup(path: string): Supervisor | undefined;
  /** The actor of the running worker at a path, anywhere in the tree. */
  actorAt(path: string): AnyActorRef | undefined;
}
