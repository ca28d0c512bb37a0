/** Refuses a faulty spec with a `SpecError` that names the fault, before anything of it has started. */
import { inspect } from 'node:util';
import { SpecError } from './errors.js';
import { type AnySupervisorSpec, AUTO_SHUTDOWNS, type ChildSpec, RESTARTS, STRATEGIES } from './spec.js';

/** Checks a spec, and the children that it lists. Children that a function gives are checked when it is called. */
export function checkSpec(spec: ChildSpec, parent?: AnySupervisorSpec): void {
  if (typeof spec !== 'object' || spec === null) throw new SpecError(`${inspect(spec)} is not a child spec`);
  if (typeof spec.id !== 'string' || !/^[^/]+$/.test(spec.id)) {
    throw new SpecError(`A child's id must be text without a slash, not ${inspect(spec.id)}`);
  }
  checkField(spec, 'restart', (value) => RESTARTS.includes(value), `one of ${RESTARTS.join(', ')}`);
  checkField(
    spec,
    'shutdown',
    (value) => (typeof value === 'number' ? value >= 0 : value === 'brutal_kill' || value === 'infinity'),
    'milliseconds, brutal_kill or infinity',
  );
  checkField(spec, 'significant', (value) => typeof value === 'boolean', 'true or false');
  if (spec.significant && (spec.restart ?? 'permanent') === 'permanent') {
    throw fault(spec, 'a significant child cannot be permanent');
  }
  if (spec.significant && parent && (parent.autoShutdown ?? 'never') === 'never') {
    throw fault(spec, 'a significant child needs a supervisor with autoShutdown');
  }

  if (spec.type === 'supervisor') checkSupervisor(spec);
  else if (typeof spec.start !== 'function') throw fault(spec, 'start must be a function');
}

export function checkChildren(children: readonly ChildSpec[], parent: AnySupervisorSpec): void {
  if (!Array.isArray(children)) throw fault(parent, 'children must be a list of child specs');
  if (parent.strategy === 'dynamic' && children.length > 0) {
    throw fault(parent, 'a dynamic supervisor starts with no children');
  }
  if (children.length > (parent.maxChildren ?? Infinity)) throw fault(parent, 'it has more than maxChildren');
  const ids = new Set<string>();
  for (const child of children) {
    checkSpec(child, parent);
    if (ids.has(child.id)) throw fault(parent, `duplicate child id ${inspect(child.id)}`);
    ids.add(child.id);
  }
}

function checkSupervisor(spec: AnySupervisorSpec): void {
  checkField(spec, 'strategy', (value) => STRATEGIES.includes(value), `one of ${STRATEGIES.join(', ')}`);
  checkField(spec, 'intensity', isCount, 'a whole number, zero or more');
  checkField(spec, 'period', (value) => Number.isFinite(value) && value > 0, 'finite and above zero');
  checkField(
    spec,
    'autoShutdown',
    (value) => AUTO_SHUTDOWNS.includes(value),
    `one of ${AUTO_SHUTDOWNS.join(', ')}`,
  );
  checkField(
    spec,
    'maxChildren',
    (value) => isCount(value) || value === Infinity,
    'a whole number, zero or more',
  );
  if (spec.children !== undefined && typeof spec.children !== 'function') checkChildren(spec.children, spec);
}

function checkField<Spec extends ChildSpec, Field extends keyof Spec & string>(
  spec: Spec,
  field: Field,
  isValid: (value: NonNullable<Spec[Field]>) => boolean,
  expected: string,
): void {
  const value = spec[field];
  if (value === undefined || (value !== null && isValid(value))) return;
  throw fault(spec, `${field} must be ${expected}, not ${inspect(value)}`);
}

function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

function fault(spec: ChildSpec, text: string): SpecError {
  return new SpecError(`Invalid spec for ${inspect(spec.id)}: ${text}`);
}
