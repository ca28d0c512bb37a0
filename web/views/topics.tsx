/** The conversations, and one of them with its queue, a box to write in, and its terminal. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Turn } from '../../src/actors/turns.js';
import type { TopicView } from '../../src/bridges/http/routes/topics.js';
import { topicPath } from '../api.js';
import { linkTo, type System, usePost, useRoute } from '../hooks.js';
import { Badge, duration, Empty, Fault, State } from '../parts.js';
import { TerminalView } from './terminal.js';

const PAGE = 50;
const LONG_TEXT = 4000;
const CHANGES = /^(turn|session|topic)\./;

export function TopicsView({ system, item, tab }: { system: System; item: string; tab: string }): VNode {
  const [before, setBefore] = useState<number>();
  const page = `/topics?limit=${PAGE}${before ? `&before=${before}` : ''}`;
  const { data: topics = [], error } = useRoute<TopicView[]>(page, system, CHANGES);
  // Once shown, a topic stays: a newer one must not take its place under the person's hands.
  if (!item && topics[0]) location.replace(linkTo('topics', topics[0].name));
  return (
    <div class="split">
      <aside>
        <input
          aria-label="Open or start a topic"
          placeholder="Open or start a topic, by name"
          onKeyDown={({ key, currentTarget }) => {
            if (key !== 'Enter' || !currentTarget.value) return;
            location.hash = linkTo('topics', currentTarget.value);
            currentTarget.value = '';
          }}
        />
        <Fault text={error} />
        <nav class="list" aria-label="Topics">
          {topics.map((topic) => (
            <a
              key={topic.id}
              href={linkTo('topics', topic.name, tab)}
              aria-current={topic.name === item || undefined}
            >
              <b>{topic.name}</b> <State state={topic.state} />
              <span>
                <Badge>{topic.framework}</Badge> <Badge>{topic.model}</Badge>{' '}
                <Badge>{topic.open > 0 && `${topic.open} open`}</Badge>
              </span>
            </a>
          ))}
        </nav>
        {(before || topics.length === PAGE) && (
          <footer>
            <button type="button" disabled={!before} onClick={() => setBefore(undefined)}>
              Newest
            </button>{' '}
            <button
              type="button"
              disabled={topics.length < PAGE}
              onClick={() => setBefore(topics.at(-1)?.id)}
            >
              Older
            </button>
          </footer>
        )}
      </aside>
      {item ? (
        <Topic key={item} name={item} tab={tab} system={system} />
      ) : (
        <Empty>No topics yet. Name one to start it.</Empty>
      )}
    </div>
  );
}

function Topic({ name, tab, system }: { name: string; tab: string; system: System }): VNode {
  const { data: topic } = useRoute<TopicView>(topicPath(name), system, CHANGES);
  const [post, refusal] = usePost();
  const send = (text: string): Promise<boolean> => post(`${topicPath(name)}/messages`, { text });
  return (
    <section class="detail" aria-label="Selected topic">
      <header>
        <h2>
          {name} {topic && <State state={topic.state} />} <Badge>{topic?.model}</Badge>
        </h2>
        <select
          aria-label="Route to"
          value={topic?.framework}
          onChange={({ currentTarget }) => send(`/route ${currentTarget.value}`)}
        >
          {system.frameworks.map((framework) => (
            <option key={framework}>{framework}</option>
          ))}
        </select>
        <nav class="tabs" aria-label="Topic">
          <a href={linkTo('topics', name)} aria-current={!tab || undefined}>
            Conversation
          </a>
          <a href={linkTo('topics', name, 'terminal')} aria-current={tab === 'terminal' || undefined}>
            Terminal
          </a>
        </nav>
      </header>
      <Fault text={refusal} />
      {tab === 'terminal' ? (
        <TerminalView topic={name} />
      ) : (
        <Conversation name={name} topicId={topic?.id} system={system} send={send} />
      )}
    </section>
  );
}

interface ConversationProps {
  name: string;
  topicId: number | undefined;
  system: System;
  send(text: string): Promise<boolean>;
}

function Conversation({ name, topicId, system, send }: ConversationProps): VNode {
  const [last, setLast] = useState(PAGE);
  const [draft, setDraft] = useState('');
  const path = `${topicPath(name)}/messages?last=${last}`;
  const { data: turns = [], error } = useRoute<Turn[]>(path, system, new RegExp(`^turn\\.${topicId}\\.`));
  const submit = async (): Promise<void> => {
    if (!draft.trim()) return;
    setDraft('');
    if (!(await send(draft))) setDraft(draft);
  };
  return (
    <>
      <Fault text={error} />
      <div class="conversation">
        <div role="log" aria-label="Conversation">
          {turns.length === last && last < 500 && (
            <button type="button" onClick={() => setLast(last + PAGE)}>
              Earlier messages
            </button>
          )}
          {turns.map(({ id, text, reply, status, origin, error, notice, createdAt, endedAt }) => (
            <article key={id}>
              <Said class="sent" text={text} />
              <Said class="reply" text={reply} />
              <Said class="reply fault" text={error?.message} />
              <Said class="dim" text={notice} />
              <footer>
                <State state={status} /> <Badge>{origin !== 'sender' && origin}</Badge>{' '}
                <a href={linkTo('bus', id)}>{endedAt ? `${duration(endedAt - createdAt)}, ` : ''}trace</a>
              </footer>
            </article>
          ))}
        </div>
      </div>
      <div class="composer">
        <textarea
          aria-label="Message"
          placeholder="Write a message, or a command such as /help"
          rows={2}
          value={draft}
          onInput={({ currentTarget }) => setDraft(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            void submit();
          }}
        />
        <button type="button" class="primary" onClick={submit}>
          Send
        </button>
      </div>
    </>
  );
}

function Said({ text, class: kind }: { text?: string | null; class: string }): VNode | null {
  const [isWhole, setWhole] = useState(false);
  if (!text) return null;
  return (
    <p class={kind}>
      {isWhole ? text : text.slice(0, LONG_TEXT)}
      {!isWhole && text.length > LONG_TEXT && (
        <button type="button" class="quiet" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </p>
  );
}
