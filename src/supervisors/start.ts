/** Starts a tree. Its root has no supervisor: when it ends, `exited` tells the caller, and nothing restarts it. */
import { checkSpec } from './check-spec.js';
import { Child, type Parent } from './child.js';
import { Environment, type SupervisorOptions } from './environment.js';
import { SpecError, StartError } from './errors.js';
import { IGNORE, type SupervisorSpec } from './spec.js';
import { Supervision } from './supervision.js';
import type { Supervisor } from './supervisor.js';

/** Resolves once every child has started. Rejects with a `SpecError` or a `StartError`, leaving nothing running. */
export async function startSupervisor<Ignored extends typeof IGNORE = never>(
  spec: SupervisorSpec<Ignored>,
  options: SupervisorOptions = {},
): Promise<Supervisor | Ignored> {
  if (spec?.type !== 'supervisor') throw new SpecError('The root of a tree must be made by supervisor()');
  checkSpec(spec);

  const environment = new Environment(options);
  let root: Supervision | undefined;
  const caller: Parent = {
    supervise(...run) {
      root = new Supervision(...run, environment);
      return root;
    },
    childExited() {},
  };
  const result = await new Child(spec, spec.id, caller, environment).start();
  if (result instanceof StartError) throw result;
  return result === 'started' && root ? root : (IGNORE as Ignored);
}
