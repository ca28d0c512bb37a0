/** The inspector. All that people and agents wrote is rendered as text nodes, never as markup. */
import './styles/base.css';
import './styles/tree.css';
import './styles/views.css';
import { render, type VNode } from 'preact';
import { isSignedIn, signIn, signOut } from './api.js';
import { linkTo, type System, usePlace, useSystem } from './hooks.js';
import { counted, Empty, Fault, State } from './parts.js';
import { Attention } from './views/attention.js';
import { BusView } from './views/bus.js';
import { LoadView } from './views/load.js';
import { StatelyOptIn } from './views/stately.js';
import { TopicsView } from './views/topics.js';
import { TreeView } from './views/tree.js';

const VIEWS = [
  { id: 'tree', title: 'Tree', View: TreeView },
  { id: 'topics', title: 'Topics', View: TopicsView },
  { id: 'bus', title: 'Bus', View: BusView },
  { id: 'load', title: 'Pool & usage', View: LoadView },
] as const;

const Brand = (): VNode => (
  <h1>
    <img src="/assets/icon.svg" alt="" />
    coppice
  </h1>
);

function Health({ system }: { system?: System }): VNode {
  if (!system?.isLive) return <State state={system ? 'Reconnecting…' : 'Connecting…'} tone="warn" />;
  const { length } = system.degraded;
  return <State state={length > 0 ? `${counted(length, 'part')} degraded` : 'Healthy'} />;
}

function Inspector(): VNode {
  const system = useSystem();
  const [viewId, item = '', tab = ''] = usePlace();
  const shown = VIEWS.find(({ id }) => id === viewId) ?? VIEWS[0];
  return (
    <>
      <header class="bar">
        <Brand />
        <nav class="tabs" aria-label="Views">
          {VIEWS.map(({ id, title }) => (
            <a key={id} href={linkTo(id)} aria-current={id === shown.id ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <output>
          <Health system={system} />
        </output>
        <StatelyOptIn />
        <button type="button" class="quiet" onClick={signOut}>
          Sign out
        </button>
      </header>
      {system && <Attention system={system} />}
      <main class={system?.isLive ? '' : 'stale'}>
        {system ? (
          <shown.View system={system} item={item} tab={tab} />
        ) : (
          <Empty>Waiting for the daemon.</Empty>
        )}
      </main>
    </>
  );
}

const SignIn = ({ fault }: { fault?: string }): VNode => (
  <main class="sign-in">
    <Brand />
    <p>
      To sign in, run <code>coppice inspect</code> and open the link that it prints.
    </p>
    <Fault text={fault} />
  </main>
);

async function start(): Promise<void> {
  const fault = await signIn().catch((error: Error) => error.message);
  render(isSignedIn() ? <Inspector /> : <SignIn fault={fault ?? undefined} />, document.body);
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', start);
await start();
