import type { Runtime } from '../../actors/runtime.js';
import type { Route } from '../../bridges/http/route.js';
import type { Topic } from '../../store/topics.js';
import type { ChildSpec } from '../../supervisors/index.js';
import type { Config } from '../config.js';

/** What one feature adds to the tree, by the supervisor that it goes under. */
export interface Contribution {
  core?: ChildSpec[];
  providers?: ChildSpec[];
  /** Beside each topic's session, for as long as that is awake. */
  topic?(topic: Topic): ChildSpec[];
  sentinels?: ChildSpec[];
  bridges?: ChildSpec[];
  routes?: Route[];
}

export type Part = (runtime: Runtime<Config>) => Contribution;
