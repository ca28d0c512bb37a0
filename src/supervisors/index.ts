/** Erlang/OTP supervision trees over XState machines and plain services. The contract is `specs/supervision.md`. */

export type { Clock, SupervisorEvent, SupervisorOptions } from './environment.js';
export { SpecError, StartError } from './errors.js';
export { describeExit, type ExitReason, isClean } from './exit-reason.js';
export type { Scope } from './scope.js';
export {
  type AutoShutdown,
  type ChildSpec,
  IGNORE,
  type Restart,
  type Shutdown,
  type Strategy,
  type SupervisorSpec,
  supervisor,
  type WorkerSpec,
} from './spec.js';
export { startSupervisor } from './start.js';
export type { ChildCount, ChildInfo, Outcome, StartOutcome, Supervisor, TreeNode } from './supervisor.js';
