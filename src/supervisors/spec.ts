/** Child specs: the description of a tree, as data. Nothing runs until one is started. */
import type { Scope } from './scope.js';

/** What a child answers at its start to say that it has no reason to run. */
export const IGNORE: unique symbol = Symbol('ignore');

export const STRATEGIES = ['one_for_one', 'one_for_all', 'rest_for_one', 'dynamic'] as const;
export const RESTARTS = ['permanent', 'transient', 'temporary'] as const;
export const AUTO_SHUTDOWNS = ['never', 'any_significant', 'all_significant'] as const;

export type Strategy = (typeof STRATEGIES)[number];
export type Restart = (typeof RESTARTS)[number];
export type AutoShutdown = (typeof AUTO_SHUTDOWNS)[number];
export type Shutdown = number | 'brutal_kill' | 'infinity';

interface CommonSpec {
  /** Unique among its siblings, and without a slash. */
  id: string;
  /** `permanent` (the default) is always restarted, `transient` after a crash, and `temporary` never. */
  restart?: Restart;
  /** Milliseconds in which to end before it is killed. Default 5,000 for a worker, `infinity` for a supervisor. */
  shutdown?: Shutdown;
  /** Whether its ending for good counts towards its supervisor's `autoShutdown`. */
  significant?: boolean;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a start that returns nothing must fit
export type StartAnswer = void | typeof IGNORE;

export interface WorkerSpec extends CommonSpec {
  type?: 'worker';
  start(scope: Scope): StartAnswer | Promise<StartAnswer>;
}

/** `Ignored` is `typeof IGNORE` for a supervisor whose `children` may answer with it. */
export interface SupervisorSpec<Ignored extends typeof IGNORE = never> extends CommonSpec {
  type: 'supervisor';
  /** Default `one_for_one`. */
  strategy?: Strategy;
  /** The most restarts allowed within `period`. Default 1. */
  intensity?: number;
  /** Milliseconds. Default 5,000. */
  period?: number;
  /** Default `never`. */
  autoShutdown?: AutoShutdown;
  /** Default: no limit. */
  maxChildren?: number;
  /** In start order. A function is called at each start of the supervisor. */
  children?: readonly ChildSpec[] | (() => readonly ChildSpec[] | Ignored);
}

export type AnySupervisorSpec = SupervisorSpec<typeof IGNORE>;
export type ChildSpec = WorkerSpec | AnySupervisorSpec;

export function supervisor(spec: Omit<SupervisorSpec, 'type'>): SupervisorSpec;
export function supervisor(spec: Omit<AnySupervisorSpec, 'type'>): AnySupervisorSpec;
export function supervisor(spec: Omit<AnySupervisorSpec, 'type'>): AnySupervisorSpec {
  return { ...spec, type: 'supervisor' };
}
