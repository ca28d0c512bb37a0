/**
 * Starts a topic's actors when it has work or a pane, and at no other time: a topic that is asleep costs nothing.
 * Its scan of the store on start is what adopts panes after a restart.
 */
import type { Call } from '../bus/index.js';
import { Refusal } from '../policies/refusal.js';
import type { Topic } from '../store/topics.js';
import type { ChildSpec, Supervisor, WorkerSpec } from '../supervisors/index.js';
import type { AttachCommand } from '../terminal/index.js';
import { within } from './binding.js';
import type { Runtime } from './runtime.js';

declare module '../bus/index.js' {
  interface Subjects {
    /** In a cluster, the topic has been given to this node. */
    'topic.*.placed': { topicId: number };
    'topic.attach': Call<{ topic: string }, AttachCommand>;
  }
}

/** How long a topic whose supervisor gave up stays down. */
const COOL_OFF_MS = 2000;

export function waker(
  runtime: Runtime,
  topicsPath: string,
  runsHere: (topicId: number) => boolean,
  topicTree: (topic: Topic) => ChildSpec,
): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: 'waker',
    async start(scope) {
      const topics = scope.lookup(topicsPath) as Supervisor;
      const awake = new Map<string, number>();
      const awakeIds = new Set<number>();
      const rechecks = new Set<NodeJS.Timeout>();
      scope.defer(() => rechecks.forEach(clearTimeout));

      const wake = async (topicId: number): Promise<void> => {
        if (awakeIds.has(topicId) || !(runsHere(topicId) || store.sessions.get(topicId)?.pane)) return;
        const tree = topicTree(store.topics.get(topicId));
        const path = `${topicsPath}/${tree.id}`;
        awakeIds.add(topicId);
        awake.set(path, topicId);
        const started = await topics.startChild(tree);
        if (!started.ok && started.error !== 'already_started') stopped(path);
      };
      const wakeIfWanted = scope.guard((topicId: number) =>
        store.messages.countOpen(topicId) > 0 || store.sessions.get(topicId)?.pane
          ? wake(topicId)
          : undefined,
      );
      const stopped = (path: string): void => {
        const topicId = awake.get(path);
        if (topicId === undefined) return;
        awake.delete(path);
        // Even one that fell asleep is checked again, as a message can come just before its removal.
        const gaveUp = runtime.sessions.of(topicId) !== undefined;
        const timer = setTimeout(
          () => {
            rechecks.delete(timer);
            awakeIds.delete(topicId);
            wakeIfWanted(topicId);
          },
          gaveUp ? COOL_OFF_MS : 0,
        );
        rechecks.add(timer);
      };

      bus.subscribe('supervisor.child.exited', ({ path }) => stopped(path), within(scope));
      bus.subscribe(
        'turn.*.queued',
        ({ topicId, kind }) => (kind === 'prompt' || kind === 'cli-command' ? wake(topicId) : undefined),
        within(scope),
      );
      bus.subscribe('topic.*.placed', ({ topicId }) => wake(topicId), within(scope));
      bus.serve(
        'topic.attach',
        async ({ topic }) => {
          const { id } = store.topics.ensure(topic);
          await wake(id);
          if (!awakeIds.has(id))
            throw new Refusal(
              'no_terminal',
              'This topic does not run here. Attach on the worker that has it.',
              409,
            );
          return attachCommand(runtime, id, scope.signal);
        },
        within(scope),
      );

      // Panes come first, so that their seats are taken before any new session asks for one.
      const wanted = [
        ...store.sessions.withPanes().map(({ topicId }) => topicId),
        ...store.messages.topicsWithWork(),
      ];
      await Promise.all(wanted.map(wake));
    },
  };
}

function attachCommand(runtime: Runtime, topicId: number, signal: AbortSignal): Promise<AttachCommand> {
  const { bus, store, terminal, sessions } = runtime;
  return new Promise((resolve, reject) => {
    const check = (): void => {
      const { pane, panePid } = store.sessions.get(topicId) ?? {};
      const session = sessions.of(topicId);
      if (!panePid && session?.state !== 'degraded') return;
      subscription.unsubscribe();
      const command = pane ? terminal.attachCommand(pane) : undefined;
      if (command) resolve(command);
      else
        reject(
          new Refusal('no_terminal', session?.cause ?? 'Attaching needs tmux. Install it and restart.', 409),
        );
    };
    const subscription = bus.subscribe(`session.${topicId}.*`, check, { signal });
    check();
  });
}
