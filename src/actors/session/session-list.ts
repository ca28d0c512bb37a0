/** The live sessions as users see them, kept up to date from their events. */
import { createStore } from '@xstate/store';
import type { Bus } from '../../bus/index.js';
import type { FrameworkName } from '../../frameworks/index.js';
import type { Phase } from '../../machines/session.js';
import type { Outage } from '../../policies/outage.js';
import type { PaneExit } from '../../terminal/index.js';

export interface SessionView {
  id: string;
  topic: string;
  topicId: number;
  framework: FrameworkName;
  model: string | null;
  state: Phase;
  /** The agent's native process. */
  pid: number | null;
  /** In a cluster, the worker that runs it. */
  node?: string;
  /** These three are there from an outage until it has healed. */
  outage?: Outage['kind'];
  cause?: string;
  resetsAt?: number;
}

declare module '../../bus/index.js' {
  interface Subjects {
    /** The last word is the state entered, or `exited`, `healed` or `updated`. */
    'session.*.*': SessionView & { from?: Phase; exit?: PaneExit };
  }
}

export interface SessionList {
  all(): SessionView[];
  of(topicId: number): SessionView | undefined;
}

export function watchSessions(bus: Bus): SessionList {
  const store = createStore({
    context: { sessions: {} as Record<number, SessionView> },
    on: {
      changed: ({ sessions }, { session }: { session: SessionView }) => {
        const { [session.topicId]: _, ...others } = sessions;
        return { sessions: session.state === 'asleep' ? others : { ...others, [session.topicId]: session } };
      },
    },
  });
  bus.subscribe('session.*.*', ({ from: _from, exit: _exit, ...session }) =>
    store.trigger.changed({ session }),
  );
  return {
    all: () => Object.values(store.getSnapshot().context.sessions),
    of: (topicId) => store.getSnapshot().context.sessions[topicId],
  };
}
