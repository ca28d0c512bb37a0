/** Gives each topic that holds an `unrouted` message its confirmation waiter, whether or not its session is awake. */
import { assign, fromPromise } from 'xstate';
import { confirmationMachine } from '../../machines/confirmation.js';
import type { Topic } from '../../store/topics.js';
import { type ChildSpec, type Supervisor, supervisor, type WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Adviser, RoutingRuntime } from './adviser.js';
import { HeldTasks } from './held-tasks.js';

export function routing(runtime: RoutingRuntime, adviser: Adviser): ChildSpec {
  const budget = { intensity: 5, period: 5000 };
  return supervisor({
    id: 'routing',
    strategy: 'rest_for_one',
    ...budget,
    children: [supervisor({ id: 'waiters', strategy: 'dynamic', ...budget }), router(runtime, adviser)],
  });
}

function router(runtime: RoutingRuntime, adviser: Adviser): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: 'router',
    async start(scope) {
      const waiters = scope.lookup(scope.path.replace(/router$/, 'waiters')) as Supervisor;
      // A topic that has one already is refused, which is as it should be.
      const ensureWaiter = (topicId: number) =>
        waiters.startChild(waiter(runtime, adviser, store.topics.get(topicId)));
      bus.subscribe(
        'turn.*.queued',
        ({ topicId, kind }) => (kind === 'unrouted' ? ensureWaiter(topicId) : undefined),
        within(scope),
      );
      const waiting = new Set(store.messages.openOfKind('unrouted').map(({ topicId }) => topicId));
      await Promise.all([...waiting].map(ensureWaiter));
    },
  };
}

function waiter(runtime: RoutingRuntime, adviser: Adviser, topic: Topic): WorkerSpec {
  return {
    id: `confirmation:${topic.name.replace(/[%/]/g, encodeURIComponent)}`,
    start(scope) {
      const held = new HeldTasks(runtime, adviser, topic);
      const actor = scope.run(
        confirmationMachine.provide({
          actors: {
            classify: fromPromise(({ signal }) => held.classify(signal)),
            readReply: fromPromise(({ signal }) => held.readReply(signal)),
          },
          guards: { hasReply: () => held.survey().due === 'reply' },
          actions: { survey: assign(() => held.survey()), leaveUnanswered: () => held.leaveUnanswered() },
        }),
      );
      for (const subject of [`turn.${topic.id}.queued`, `topic.${topic.id}.changed`] as const)
        runtime.bus.subscribe(subject, () => actor.send({ type: 'topic.changed' }), within(scope));
    },
  };
}
