/** Small pieces that every view uses. */
import type { ComponentChildren, VNode } from 'preact';

const TONES: [tone: string, states: RegExp][] = [
  ['bad', /degraded|failed|crashed|killed|blocked|exhausted|gave_up|stuck/],
  ['warn', /waiting|held|starting|booting|launching|rerouting|stopping|queued|interrupted|overdue|limit/],
  ['busy', /busy|delivering|reviewing|working/],
  ['off', /asleep|cold|stopped|hibernating|disabled|off$/],
];

export const toneOf = (state: string): string =>
  TONES.find(([, states]) => states.test(state))?.[0] ?? 'good';

export const State = ({ state, tone = toneOf(state) }: { state: string; tone?: string }): VNode => (
  <span class={`state ${tone}`}>{state}</span>
);

export const Badge = ({ children }: { children: ComponentChildren }): VNode | null =>
  children ? <span class="badge">{children}</span> : null;

export const Fault = ({ text }: { text?: string }): VNode | null =>
  text ? (
    <p class="fault" role="alert">
      {text}
    </p>
  ) : null;

export const Empty = ({ children }: { children: ComponentChildren }): VNode => (
  <p class="empty">{children}</p>
);

export const Card = ({
  title,
  fault,
  children,
}: {
  title: string;
  fault?: string;
  children: ComponentChildren;
}): VNode => (
  <section aria-label={title}>
    <h3>{title}</h3>
    <Fault text={fault} />
    {children}
  </section>
);

export function Table({ head, rows }: { head: string[]; rows: ComponentChildren[][] }): VNode {
  if (rows.length === 0) return <Empty>None.</Empty>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={head[column]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const timeOfDay = new Intl.DateTimeFormat('en-GB', {
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
});

export const clock = (at: number): string => timeOfDay.format(at);

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
