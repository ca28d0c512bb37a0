import type { VNode } from 'preact';
import { Card, Empty, toneOf } from '../parts.js';

export interface Bar {
  at: number;
  value: number;
  state?: string;
}

const BARS_SHOWN = 60;

/** The newest values as bars, oldest on the left, from a baseline of zero. */
export function Plot({
  title,
  bars,
  format,
}: {
  title: string;
  bars: Bar[];
  format(value: number): string;
}): VNode {
  const shown = bars.slice(-BARS_SHOWN);
  const sorted = shown.map(({ value }) => value).sort((a, b) => a - b);
  const [median = 0, most = 0] = [sorted[sorted.length >> 1], sorted.at(-1)];
  return (
    <Card title={title}>
      {shown.length === 0 ? (
        <Empty>Nothing yet.</Empty>
      ) : (
        <>
          <p>
            <strong>{format(median)}</strong>{' '}
            <span class="dim">
              median of the last {shown.length}, at most {format(most)}
            </span>
          </p>
          <div class="plot">
            {shown.map(({ at, value, state = '' }, index) => (
              <i
                key={index}
                class={toneOf(state)}
                style={{ height: `${(100 * value) / (most || 1)}%` }}
                title={`${format(value)}, ${new Date(at).toLocaleString()}`}
              />
            ))}
          </div>
        </>
      )}
    </Card>
  );
}
