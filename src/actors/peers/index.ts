/** Serves `peer.message`, gives each one-reply session its time limit, and closes its pane once it has answered. */
import type { Call } from '../../bus/index.js';
import { pipeMachine } from '../../machines/pipe.js';
import type { Message } from '../../store/messages.js';
import {
  type ChildSpec,
  IGNORE,
  type Supervisor,
  supervisor,
  type WorkerSpec,
} from '../../supervisors/index.js';
import { waitingNotice } from '../approvals.js';
import { bind, within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import type { SessionView } from '../session/session-list.js';
import { endTurn } from '../turns.js';
import { PEER_TOPIC, type PeerAnswer, type PeerRequest, PIPE_TOPIC, type Reception } from './reception.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'peer.message': Call<PeerRequest, PeerAnswer>;
    'pipe.*.overdue': { id: string; topic: string };
  }
}

export function peers(runtime: Runtime, reception: Reception): ChildSpec {
  const budget = { intensity: 5, period: 5000 };
  return supervisor({
    id: 'peers',
    strategy: 'rest_for_one',
    ...budget,
    children: [supervisor({ id: 'pipes', strategy: 'dynamic', ...budget }), receptionist(runtime, reception)],
  });
}

function receptionist(runtime: Runtime, reception: Reception): WorkerSpec {
  const { bus, store, sessions } = runtime;
  const { record } = reception;
  return {
    id: 'reception',
    async start(scope) {
      const pipes = scope.lookup(scope.path.replace(/reception$/, 'pipes')) as Supervisor;
      const watchPipes = () =>
        Promise.all(
          record
            .open()
            .flatMap(({ id, mode }) => (mode === 'pipe' ? pipes.startChild(pipe(runtime, id)) : [])),
        );
      const closeIfDone = ({ topic, topicId, state }: SessionView): void => {
        if (state !== 'idle' || !topic.startsWith(PIPE_TOPIC)) return;
        if (store.topics.get(topicId).permissions === 'read-only')
          bus.publish(`topic.${topicId}.sleep`, { topic });
      };
      bus.serve('peer.message', (request) => reception.receive(request, scope.signal), within(scope));
      bus.subscribe(
        'turn.*.queued',
        ({ topic }) => (topic.startsWith(PIPE_TOPIC) ? watchPipes() : undefined),
        within(scope),
      );
      bus.subscribe(
        'approval.*.opened',
        (approval) => {
          if ([PEER_TOPIC, PIPE_TOPIC].some((start) => approval.topic.startsWith(start)))
            bus.publish('notice.post', waitingNotice(approval));
        },
        within(scope),
      );
      bus.subscribe('session.*.idle', closeIfDone, within(scope));
      sessions.all().forEach(closeIfDone);
      await watchPipes();
    },
  };
}

function pipe(runtime: Runtime, id: string): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: `pipe:${id}`,
    restart: 'transient',
    start(scope) {
      const { topicId, createdAt, endedAt } = store.messages.get(id) as Message;
      if (endedAt !== null) return IGNORE;
      const topic = store.topics.get(topicId).name;
      const giveUp = (): void => {
        endTurn(runtime, id, {
          status: 'failed',
          errorCode: 'timeout',
          errorMessage: 'There was no answer in 10 minutes.',
        });
        bus.publish(`topic.${topicId}.restart`, { topic });
      };
      const actor = bind(scope, bus, pipeMachine.provide({ actions: { giveUp } }), {
        prefix: `pipe.${topicId}`,
        input: { ageMs: Date.now() - createdAt },
        about: () => ({ id, topic }),
      });
      actor.on('overdue', () =>
        bus.publish('notice.post', { text: `The question in ${topic} has taken 8 minutes, and ends at 10.` }),
      );
      bus.subscribe(
        `turn.${topicId}.ended`,
        (turn) => (turn.id === id ? actor.send({ type: 'turn.ended' }) : undefined),
        within(scope),
      );
      return undefined;
    },
  };
}
