import { headlineOf } from '../../policies/outage.js';
import { frameworkOf } from '../session/placement.js';
import type { SessionView } from '../session/session-list.js';
import { endTurn } from '../turns.js';
import type { Command } from './command.js';

const describe = ({ framework, model, state, cause }: SessionView): string =>
  `${state} on ${framework}${model ? ` (${model})` : ''}${cause ? `. ${headlineOf(cause)}` : ''}`;

export const interrupt: Command = {
  summary: 'Stop the turn in hand',
  run(runtime, topic) {
    const { messages } = runtime.store;
    const running = messages.running(topic.id);
    const next = running.length === 0 ? messages.oldestWaiting(topic.id) : undefined;
    if (running.length === 0 && !next) return 'Nothing is running.';

    for (const { id } of running) messages.update(id, { stopAsked: 'end' });
    if (next) endTurn(runtime, next.id, { status: 'interrupted' });
    runtime.bus.publish(`topic.${topic.id}.changed`, { topic: topic.name });
    return 'Interrupting the turn.';
  },
};

export const restart: Command = {
  summary: "Restart the agent's process, keeping the conversation",
  run({ bus, sessions }, topic) {
    if (!sessions.of(topic.id)) return 'No session is running. The next message starts one.';
    bus.publish(`topic.${topic.id}.restart`, { topic: topic.name });
    return 'Restarting the session.';
  },
};

export const status: Command = {
  summary: "Show this topic's session and queue",
  run(runtime, topic) {
    const session = runtime.sessions.of(topic.id);
    const elsewhere = runtime.health.degradations().filter((degraded) => degraded.topic === undefined);
    return [
      `Session: ${session ? describe(session) : `asleep on ${frameworkOf(runtime, topic.name)}`}`,
      `Messages in hand: ${runtime.store.messages.countOpen(topic.id)}`,
      `Approvals waiting: ${runtime.store.approvals.open(topic.id).length}`,
      `Daemon up for ${Math.floor(process.uptime() / 60)} min`,
      ...elsewhere.map(({ part, cause }) => `Degraded, ${part}: ${headlineOf(cause)}`),
    ].join('\n');
  },
};

export const sessions: Command = {
  summary: 'List the live sessions',
  run: (runtime) =>
    runtime.sessions
      .all()
      .map((session) => `${session.topic}: ${describe(session)}`)
      .join('\n') || 'No session is running.',
};
