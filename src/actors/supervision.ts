/** What supervisors do, as events on the bus and as a tree that can be sent as JSON. */
import { Refusal } from '../policies/refusal.js';
import {
  describeExit,
  isClean,
  type Supervisor,
  type SupervisorEvent,
  type TreeNode,
} from '../supervisors/index.js';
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

/** This machine's tree, with those of the other machines under its root. */
export function wholeTree({ workers }: Runtime, root: Supervisor): TreeView {
  const tree = describeTree(root.tree());
  return { ...tree, children: [...tree.children, ...workers.trees()] };
}

/** A node and all below it, parents first. */
export function nodesOf<Node extends { children: Node[] }>(node: Node): Node[] {
  return [node, ...node.children.flatMap(nodesOf)];
}

/**
 * Checks that a child can be restarted, and returns the function that shuts it down and starts it again, with the
 * siblings that its supervisor's strategy ties to it.
 */
export function prepareRestart(root: Supervisor, path: string): () => Promise<void> {
  const parent = root.lookup(path.slice(0, path.lastIndexOf('/')));
  const newestFirst = parent?.whichChildren() ?? [];
  const index = newestFirst.findIndex(({ id }) => `${parent?.path}/${id}` === path);
  if (!parent || index < 0)
    throw new Refusal('not_found', `No supervisor has a child at ${JSON.stringify(path)}.`, 404);
  const { strategy } = parent.tree();
  if (strategy === 'dynamic' || newestFirst[index]?.restart === 'temporary') {
    const advice =
      'Its supervisor would forget it once it had stopped. Kill it, or restart what is below it.';
    throw new Refusal('not_restartable', advice, 409);
  }
  const group =
    strategy === 'one_for_all'
      ? newestFirst
      : newestFirst.slice(strategy === 'rest_for_one' ? 0 : index, index + 1);
  return async () => {
    for (const { id } of group) await parent.terminateChild(id);
    for (const { id } of group.toReversed()) {
      const outcome = await parent.restartChild(id);
      // No supervisor retries a start that was asked for by hand, so the failure goes up as a crash would.
      if (!outcome.ok && outcome.error === 'start_failed') root.kill(parent.path);
    }
  };
}
