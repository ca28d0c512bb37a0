/** The bus as a timeline, newest first, and the way that one message took through it. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BusRecord } from '../../src/actors/inspector/recorder.js';
import { linkTo, type System } from '../hooks.js';
import { clock, duration, Empty, toneOf } from '../parts.js';

const ROWS_SHOWN = 200;

const factsOf = ({ payload }: BusRecord) => (payload ?? {}) as Record<string, unknown>;

const summaryOf = (event: BusRecord): string =>
  Object.entries(factsOf(event))
    .filter(([key, value]) => value !== null && !/^(id|topicId|createdAt|endedAt)$/.test(key))
    .map(([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('  ')
    .slice(0, 300);

/** A filter with a wildcard is a subject pattern. Any other is text to look for. */
function matcher(filter: string): (event: BusRecord) => boolean {
  if (!/[*>]/.test(filter))
    return (event) =>
      !filter ||
      `${event.subject} ${JSON.stringify(event.payload)}`.toLowerCase().includes(filter.toLowerCase());
  const pattern = filter.split('.');
  return ({ subject }) => {
    const tokens = subject.split('.');
    const fits = pattern.at(-1) === '>' ? tokens.length >= pattern.length : tokens.length === pattern.length;
    return fits && pattern.every((word, index) => ['*', '>', tokens[index]].includes(word));
  };
}

/** The request that brought a message, each event that names it, and what its topic did once its turn had come. */
function wayOf(id: string, events: BusRecord[]): BusRecord[] {
  const own = events.filter((event) => factsOf(event).id === id);
  const [first] = own;
  if (!first) return [];
  const { topic, topicId, kind } = factsOf(first);
  const endsTurn = ({ subject }: BusRecord): boolean => subject === `turn.${topicId}.ended`;
  const end = own.find(endsTurn)?.seq ?? Number.POSITIVE_INFINITY;
  const commands = events
    .filter((event) => factsOf(event).kind === 'command')
    .map((event) => factsOf(event).id);
  const ahead = events.findLast(
    (event) => endsTurn(event) && event.seq < end && !commands.includes(factsOf(event).id),
  );
  const start = kind === 'command' ? end : Math.max(first.seq, ahead?.seq ?? 0);
  const arrival = events.findLast(
    (event) => event.seq < first.seq && event.subject === 'message.accept' && factsOf(event).topic === topic,
  );
  const isDuring = ({ seq, subject }: BusRecord): boolean =>
    seq > start && seq < end && subject.split('.')[1] === String(topicId) && !subject.startsWith('turn.');
  return events.filter((event) => event === arrival || own.includes(event) || isDuring(event));
}

export function BusView({ system, item }: { system: System; item: string }): VNode {
  const [filter, setFilter] = useState('');
  const [paused, setPaused] = useState<BusRecord[]>();
  const events = paused ?? system.events;
  const shown = events.filter(matcher(filter.trim())).slice(-ROWS_SHOWN).reverse();
  return (
    <div class="bus">
      <section class="detail" aria-label="Timeline">
        <header>
          <input
            type="search"
            aria-label="Filter events"
            placeholder="Filter by text, or by a pattern such as turn.*.ended"
            onInput={({ currentTarget }) => setFilter(currentTarget.value)}
          />
          <button type="button" onClick={() => setPaused(paused ? undefined : events)}>
            {paused ? 'Resume' : 'Pause'}
          </button>
        </header>
        <div class="timeline">
          {shown.map((event) => (
            <Event key={event.seq} event={event} />
          ))}
          {shown.length === 0 && <Empty>No event matches.</Empty>}
        </div>
      </section>
      <Way way={item ? wayOf(item, events) : undefined} />
    </div>
  );
}

function Event({ event }: { event: BusRecord }): VNode {
  const { at, subject, payload } = event;
  return (
    <div class={toneOf(subject)}>
      <details>
        <summary>
          <time>{clock(at)}</time> <b>{subject}</b> <span class="dim">{summaryOf(event)}</span>
        </summary>
        <pre>{JSON.stringify(payload, null, 2)}</pre>
      </details>
      {subject.startsWith('turn.') && <a href={linkTo('bus', String(factsOf(event).id))}>trace</a>}
    </div>
  );
}

function Way({ way }: { way: BusRecord[] | undefined }): VNode {
  const start = way?.[0]?.at ?? 0;
  const total = (way?.at(-1)?.at ?? 0) - start;
  const share = (ms: number): string => `${(100 * ms) / (total || 1)}%`;
  return (
    <section class="way" aria-label="The message's way">
      <h3>The message's way{total > 0 && `: ${duration(total)}`}</h3>
      {!way && <Empty>Choose “trace” on a turn to follow its message from bridge to reply.</Empty>}
      {way?.length === 0 && <Empty>That message is older than the events that are kept.</Empty>}
      <ol>
        {way?.map((event, index) => (
          <li key={event.seq} class={toneOf(event.subject)} title={summaryOf(event)}>
            <b>{event.subject}</b> <span class="dim">{factsOf(event).tool as string}</span>
            <time>+{duration(event.at - start)}</time>
            <i
              style={{
                marginLeft: share(event.at - start),
                width: share((way[index + 1] ?? event).at - event.at),
              }}
            />
          </li>
        ))}
      </ol>
    </section>
  );
}
