/** A machine's own definition as plain data, from which the inspector and the diagrams in specs/ are drawn. */
import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

export interface ChartState {
  /** The keys from the machine down to it, joined by dots, after the machine's id. */
  id: string;
  key: string;
  type: AnyStateNode['type'];
  /** The key of the child that is entered first. */
  initial?: string;
  children: ChartState[];
}

/** All the transitions from one state to another. Those with no target change no state, and are left out. */
export interface ChartEdge {
  from: string;
  to: string;
  triggers: { event: string; guard?: string }[];
}

export interface Chart {
  root: ChartState;
  edges: ChartEdge[];
}

export function chartOf(machine: AnyStateMachine): Chart {
  const edges = new Map<string, ChartEdge>();
  const visit = (node: AnyStateNode): ChartState => {
    for (const transition of [...[...node.transitions.values()].flat(), ...(node.always ?? [])]) {
      for (const target of transition.target ?? []) {
        const [from, to] = [idOf(node), idOf(target)];
        const edge = edges.get(`${from} ${to}`) ?? { from, to, triggers: [] };
        edge.triggers.push(triggerOf(machine, transition));
        edges.set(`${from} ${to}`, edge);
      }
    }
    const { key, type, states } = node;
    const initial = type === 'compound' ? node.initial.target[0]?.key : undefined;
    return { id: idOf(node), key, type, initial, children: Object.values(states).map(visit) };
  };
  return { root: visit(machine.root), edges: [...edges.values()] };
}

const idOf = ({ machine, path }: AnyStateNode): string => [machine.id, ...path].join('.');

/** An event's type, with XState's own spelled as people would say them. */
export function nameEvent(machine: AnyStateMachine, type: string): string {
  const [, delay] = /^xstate\.after\.([^.]+)/.exec(type) ?? [];
  if (delay) return `after ${delay}`;
  const [, outcome, index, state] = /^xstate\.(done|error)\.actor\.(\d+)\.(.+)/.exec(type) ?? [];
  const source =
    state && machine.getStateNodeById(`#${state.replaceAll('.', '\\.')}`).invoke[Number(index)]?.src;
  const effect = typeof source === 'string' && !source.startsWith('xstate.') ? `${source} ` : '';
  if (outcome) return effect + (outcome === 'done' ? 'done' : 'failed');
  return type.startsWith('xstate.done.state.') ? 'done' : type;
}

const triggerOf = (machine: AnyStateMachine, { eventType, guard }: AnyTransitionDefinition) => ({
  event: nameEvent(machine, eventType),
  guard: guard && nameGuard(guard),
});

function nameGuard(guard: unknown): string {
  if (typeof guard === 'string') return guard;
  const { type, params, name, guards } = guard as Record<string, string> & { guards?: unknown[] };
  if (type) return typeof params === 'string' ? `${type} ${params}` : type;
  if (!guards) return name && name !== 'guard' ? name : '…';
  return name === 'not' ? `not ${nameGuard(guards[0])}` : guards.map(nameGuard).join(` ${name} `);
}
