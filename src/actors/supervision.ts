/** What supervisors do, as events on the bus and as a tree that can be sent as JSON. */
import { describeExit, isClean, type SupervisorEvent, type TreeNode } from '../supervisors/index.js';
import type { Runtime } from './runtime.js';

export interface SupervisionEvent {
  path: string;
  reason?: string;
}

declare module '../bus/index.js' {
  interface Subjects {
    'supervisor.child.*': SupervisionEvent;
    'supervisor.gave_up': SupervisionEvent;
  }
}

export function reportSupervision({ bus, log }: Runtime): (event: SupervisorEvent) => void {
  return ({ type, path, reason }) => {
    const event = { path, reason: reason && describeExit(reason) };
    bus.publish(type === 'supervisor.gave_up' ? type : `supervisor.${type}`, event);
    // A failed first start is reported by whoever asked for it.
    if (type === 'child.start_failed' || !reason || (type === 'child.exited' && isClean(reason))) return;
    log.error({ ...event, err: reason.type === 'crashed' ? reason.error : undefined }, type);
  };
}

export interface TreeView extends Omit<TreeNode, 'lastExit' | 'children'> {
  lastExit?: string;
  children: TreeView[];
}

export function describeTree({ lastExit, children, ...node }: TreeNode): TreeView {
  return { ...node, lastExit: lastExit && describeExit(lastExit), children: children.map(describeTree) };
}
