/** Binds the session machine to one topic: its effects, the subjects that wake it, and those that it publishes. */
import { assign, fromPromise } from 'xstate';
import type { Call } from '../../bus/index.js';
import { sessionMachine } from '../../machines/session.js';
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { bind, whileActive, within } from '../binding.js';
import type { Choice } from '../pane/keyboard.js';
import type { Runtime } from '../runtime.js';
import { Agent } from './agent.js';
import type { Report } from './hook-listener.js';
import { wantedPlacement } from './placement.js';
import type { SessionView } from './session-list.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** Something in the store that bears on the topic's session is not as it was. */
    'topic.*.changed': { topic: string };
    'topic.*.restart': { topic: string };
    /** Hibernates the session, if it is idle. */
    'topic.*.sleep': { topic: string };
    /** Puts the text before the topic's next prompt. */
    'topic.*.remind': { text: string };
    /** Interrupts the turn, and has the agent carry on. `reason` completes "You were cut off (…)". */
    'topic.*.unstick': { topic: string; reason: string };
    /** A person's answer to a menu on the screen. False if that menu is no longer there. */
    'topic.*.choose': Call<Choice, boolean>;
  }
}

/** It is `significant`: when it falls asleep, everything else that its topic runs stops too. */
export function session(runtime: Runtime, topic: Topic): WorkerSpec {
  const { bus, store, seats, takeovers } = runtime;
  return {
    id: 'session',
    restart: 'transient',
    significant: true,
    start(scope) {
      const report = (event: Report): void => {
        if (event.type === 'model.resolved') bus.publish(`session.${topic.id}.updated`, describe());
        else actor.send(event);
      };
      const agent = new Agent(runtime, scope, topic.id, report);

      const machine = sessionMachine.provide({
        actors: {
          launch: fromPromise(({ input, signal }) => agent.launch(input.resume, signal)),
          watchPane: whileActive((signal) => agent.watchPane(signal)),
          awaitPrompt: fromPromise(({ input, signal }) => agent.awaitPrompt(input.patient, signal)),
          typeNext: fromPromise(({ signal }) => agent.typeNext(signal)),
          finishCommand: fromPromise(({ signal }) => agent.finishCommand(signal)),
          watchTurn: whileActive((signal) => agent.watchTurn(signal)),
          watchApprovals: whileActive((signal) => agent.watchApprovals(signal)),
          pressEscape: fromPromise(({ signal }) => agent.pressEscape(signal)),
          reviewReply: fromPromise(({ signal }) => agent.review(signal)),
          closeQuietTurn: fromPromise(({ signal }) => agent.closeQuietTurn(signal)),
          offerSeat: whileActive((signal) => {
            if (!takeovers.has(topic.id)) agent.offerSeat(signal);
          }),
          closePane: fromPromise(({ input, signal }) => agent.closePane(input, signal)),
        },
        guards: {
          hasWork: () => store.messages.countOpen(topic.id) > 0,
          isResuming: () => store.sessions.get(topic.id)?.history === 'resumed',
        },
        actions: {
          survey: assign({ step: () => agent.nextStep() }),
          withdrawRequests: () => agent.withdrawRequests(),
          releaseSeat: () => seats.release(topic.id),
        },
      });

      const describe = (): SessionView => {
        const { phase = 'starting', outage } = actor.getSnapshot().context;
        const recorded = store.sessions.get(topic.id);
        const live = recorded?.pane && phase !== 'rerouting' ? recorded : undefined;
        return {
          id: `session-${topic.id}`,
          topic: topic.name,
          topicId: topic.id,
          framework: (live ?? wantedPlacement(runtime, topic.id)).framework,
          model: live?.model ?? null,
          node: runtime.node,
          state: phase,
          pid: phase === 'starting' ? null : (live?.agentPid ?? null),
          ...(outage && { outage: outage.kind, cause: outage.cause, resetsAt: outage.resetsAt }),
        };
      };
      const actor = bind(scope, bus, machine, { prefix: `session.${topic.id}`, about: describe });

      const options = within(scope);
      bus.subscribe(`keyboard.${topic.id}.*`, () => report({ type: 'turn.changed' }), options);
      bus.subscribe(`topic.${topic.id}.sleep`, () => report({ type: 'session.hibernate' }), options);
      bus.subscribe(
        `topic.${topic.id}.remind`,
        ({ text }) => store.topics.update(topic.id, { reminder: text }),
        options,
      );
      bus.serve(`topic.${topic.id}.choose`, (choice) => agent.choose(choice), options);
      bus.subscribe(
        `topic.${topic.id}.unstick`,
        ({ reason }) => {
          if (takeovers.has(topic.id)) return;
          agent.unstick(reason);
          report({ type: 'turn.changed' });
        },
        options,
      );
      bus.subscribe(
        `turn.${topic.id}.queued`,
        ({ kind }) => {
          if (kind !== 'command') report({ type: 'message.queued' });
        },
        options,
      );
      bus.subscribe(`topic.${topic.id}.changed`, () => report({ type: 'turn.changed' }), options);
      bus.subscribe(`topic.${topic.id}.restart`, () => report({ type: 'session.restart' }), options);
      bus.subscribe(
        `approval.${topic.id}.closed`,
        () => {
          agent.reviewApprovals();
          report({ type: 'turn.changed' });
        },
        options,
      );
    },
  };
}
