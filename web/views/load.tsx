import type { VNode } from 'preact';
import type { TurnTime } from '../../src/store/activity.js';
import { type System, useRoute } from '../hooks.js';
import { duration } from '../parts.js';
import { Plot } from './plot.js';

export function LoadView({ system }: { system: System }): VNode {
  const { data: turns = [] } = useRoute<TurnTime[]>('/inspector/turns', system, /^turn\.\d+\.ended/);
  return (
    <div class="cards">
      <Plot
        title="Turn latency"
        format={duration}
        bars={turns.map(({ createdAt, endedAt, status }) => ({
          at: endedAt,
          value: endedAt - createdAt,
          state: status,
        }))}
      />
    </div>
  );
}
