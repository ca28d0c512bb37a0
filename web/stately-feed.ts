/** Opens Stately's hosted inspector, and posts to it the charts and redacted steps that this page is sent. */
import { createBrowserInspector } from '@statelyai/inspect';
import type { AnyActorRef } from 'xstate';
import type { Chart, ChartState } from '../src/actors/inspector/chart.js';
import type { ActorUpdate } from '../src/actors/inspector/feeds.js';
import { follow } from './api.js';

function configOf({ id, type, initial, children }: ChartState, chart: Chart): object {
  const on: Record<string, object[]> = {};
  for (const { to, triggers } of chart.edges.filter(({ from }) => from === id))
    for (const { event, guard } of triggers)
      on[event] = [...(on[event] ?? []), { target: `#${idOf(to)}`, guard }];
  const { '': always, ...named } = on;
  const states = Object.fromEntries(children.map((child) => [child.key, configOf(child, chart)]));
  return { id: idOf(id), type, initial, states, on: named, always };
}

/** In a target, a dot would begin a path. */
const idOf = (id: string): string => id.replaceAll('.', '/');

export function feedStately(signal: AbortSignal): void {
  const inspector = createBrowserInspector({ maxDeferredEvents: 5000, serializationDepthLimit: 40 });
  signal.addEventListener('abort', () => inspector.stop());
  const onUpdate = ({ path, chart, steps, value, context }: ActorUpdate): void => {
    const snapshot = { status: 'active', value, context } as const;
    if (chart) {
      const actor = { sessionId: path, logic: { config: configOf(chart.root, chart) } };
      inspector.actor(actor as unknown as AnyActorRef, snapshot as never);
    }
    const event = { type: steps.at(-1)?.event ?? 'xstate.init' };
    inspector.event(path, event);
    inspector.snapshot(path, snapshot, { event });
  };
  void follow('/inspector/actors', { onUpdate }, signal);
}
