/** One child of the tree: its facts, what can be done to it, and its machine if it has one that can be read. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StateValue } from 'xstate';
import type { ActorUpdate } from '../../src/actors/inspector/feeds.js';
import { linkTo, type System, usePost, useStream } from '../hooks.js';
import { Badge, clock, Empty, Fault, State, Table } from '../parts.js';
import { Statechart } from './statechart.js';
import { nameOf, type Row } from './tree.js';

const STEPS_SHOWN = 50;

/** Each active leaf, as dotted text. */
function leavesOf(value: StateValue): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value).flatMap(([key, inner = {}]) => {
    const leaves = leavesOf(inner);
    return leaves.length > 0 ? leaves.map((leaf) => `${key}.${leaf}`) : key;
  });
}

export function Child({ row: { node, parent, topic }, system }: { row: Row; system: System }): VNode {
  const [post, refusal] = usePost();
  const session = system.sessions.find((it) => it.topic === topic);
  const isOurs = parent !== undefined && !node.path.startsWith('root/node:');
  const act = (verb: 'restart' | 'kill') => () => {
    const isSure =
      node.type === 'worker' || confirm(`This will ${verb} ${nameOf(node)} and everything below it.`);
    if (isSure) void post(`/tree/${verb}`, { path: node.path });
  };
  return (
    <section class="detail" aria-label="Selected child">
      <header>
        <div>
          <h2>
            {nameOf(node)} <State state={node.state} /> <Badge>{node.strategy}</Badge>
            <Badge>{session?.framework}</Badge> <Badge>{session?.model}</Badge>
          </h2>
          <p class="dim">
            {node.path} · restarts: {node.restarts} {node.lastExit && `· last exit: ${node.lastExit}`}
          </p>
        </div>
        {isOurs && session && (
          <a class="button" href={linkTo('topics', topic, 'terminal')}>
            Terminal
          </a>
        )}
        {isOurs && parent.node.strategy !== 'dynamic' && (
          <button type="button" onClick={act('restart')}>
            Restart
          </button>
        )}
        {isOurs && (
          <button type="button" class="danger" onClick={act('kill')}>
            Kill
          </button>
        )}
      </header>
      <Fault text={refusal} />
      {node.type === 'worker' ? (
        <Machine path={node.path} />
      ) : (
        <Table
          head={['Child', 'State', 'Strategy', 'Restarts', 'Last exit']}
          rows={node.children.slice(0, 100).map((child) => [
            <a key="name" href={linkTo('tree', child.path)}>
              {nameOf(child)}
            </a>,
            <State key="state" state={child.state} />,
            child.strategy,
            child.restarts,
            child.lastExit,
          ])}
        />
      )}
      {node.children.length > 100 && <Empty>The tree lists the other {node.children.length - 100}.</Empty>}
    </section>
  );
}

function Machine({ path }: { path: string }): VNode {
  const [actor, setActor] = useState<ActorUpdate>();
  useStream<ActorUpdate>(`/inspector/actors?path=${encodeURIComponent(path)}`, {
    onUpdate: (update) =>
      setActor((before) =>
        update.chart || !before
          ? update
          : { ...update, chart: before.chart, steps: [...before.steps, ...update.steps].slice(-STEPS_SHOWN) },
      ),
  });
  if (!actor?.chart)
    return <Empty>No statechart here: this is a plain service, or it runs on another machine.</Empty>;
  return (
    <div class="machine">
      <Statechart chart={actor.chart} leaves={leavesOf(actor.value)} />
      <section aria-label="Transitions">
        <h3>Recent transitions</h3>
        <ol class="steps">
          {actor.steps.toReversed().map(({ at, event, value }, index) => (
            <li key={index}>
              <time>{clock(at)}</time>
              <span class="dim">{event ?? 'began in'}</span>
              <span>{leavesOf(value).join(', ')}</span>
            </li>
          ))}
        </ol>
      </section>
      <section aria-label="Context">
        <h3>Context, redacted</h3>
        <pre>{JSON.stringify(actor.context, null, 2)}</pre>
      </section>
    </div>
  );
}
