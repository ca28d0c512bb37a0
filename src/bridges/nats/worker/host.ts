/**
 * Runs the daemon's topics on a worker. A message is copied into the worker's own store, from where the same
 * session machine takes it as it does anywhere.
 */
import { endTurn, outcomeOf } from '../../../actors/turns.js';
import { recordsOf } from '../../../actors/unattended/records.js';
import type { Leases, Unreported } from '../../../store/leases.js';
import type { Message } from '../../../store/messages.js';
import type { NatsRuntime } from '../link.js';
import type { Assignment, AssignmentAnswer } from '../protocol.js';

/** Marks a message that this worker dropped. It is the daemon's to give out again, so its end is not reported. */
export const DROPPED = 'lease_lost';

export class Host {
  /** The lease under which work is taken, while it is held. */
  epoch: string | undefined;
  isDraining = false;

  constructor(
    private readonly runtime: NatsRuntime,
    private readonly leases: Leases,
    private readonly unreported: Unreported,
  ) {}

  take({ topic, lease, message, run, memory }: Assignment): AssignmentAnswer {
    const { store, bus, config } = this.runtime;
    const { id: topicId, name } = store.topics.ensure(topic.name);
    const held = this.leases.get(topicId);
    const isNewTenure = held?.tenure !== lease.tenure;
    if (lease.epoch !== this.epoch || (!isNewTenure && lease.token < held.token)) return 'later';
    if (this.isDraining && message && !store.messages.get(message.id)) return 'later';
    if (isNewTenure && !this.release(name)) return 'later';
    if (isNewTenure && !memory) return 'needs-memory';

    const isQueued = store.transaction(() => {
      if (isNewTenure && memory) this.#moveIn(topicId, memory);
      if (held?.token !== lease.token || isNewTenure) this.leases.save({ ...lease, topicId });
      const { framework, model, profile } = topic;
      // No topic's own mode opens up a machine that its operator has made read-only.
      const permissions = config.permissions === 'read-only' ? null : topic.permissions;
      const workspace = topic.workspace === null ? null : config.workspaces[topic.workspace];
      store.topics.update(topicId, { framework, model, permissions, profile, workspace });
      this.#stopAllBut(topicId, message?.stopAsked ? undefined : message?.id);
      const { runs } = recordsOf(this.runtime);
      if (run && !runs.get(run.id)) runs.add({ ...run, topicId });
      return message !== undefined && this.#queue(topicId, message);
    });
    // In the other order, a session that had begun to type would start over.
    bus.publish(`topic.${topicId}.changed`, { topic: name });
    if (message && isQueued)
      bus.publish(`turn.${topicId}.queued`, { id: message.id, topic: name, topicId, kind: message.kind });
    return 'taken';
  }

  /** Lets go of a topic between turns. True once it has no agent here, and all its turns are reported. */
  release(name: string, awaited?: string): boolean {
    const { store, bus, sessions } = this.runtime;
    const topicId = store.topics.named(name)?.id ?? 0;
    const done = awaited ? store.messages.get(awaited) : undefined;
    // The daemon still waits for a message that has ended here, so its report is on the way.
    if ((done?.endedAt && done.errorCode !== DROPPED) || store.messages.running(topicId).length > 0)
      return false;
    this.#drop(topicId);
    if (!sessions.of(topicId) && !store.sessions.get(topicId)?.pane)
      return this.unreported.oldest() === undefined;
    bus.publish(`topic.${topicId}.changed`, { topic: name });
    bus.publish(`topic.${topicId}.sleep`, { topic: name });
    return false;
  }

  /** With no work and no pane left, each session falls asleep by itself. */
  async stopAgents(): Promise<void> {
    const { store, terminal } = this.runtime;
    this.epoch = undefined;
    const panes = store.sessions.withPanes().map(({ pane }) => terminal.close(pane as string));
    try {
      for (const topicId of store.messages.topicsWithWork()) this.#drop(topicId);
    } finally {
      await Promise.all(panes);
    }
  }

  #drop(topicId: number): void {
    const { messages } = this.runtime.store;
    for (const { id } of [...messages.running(topicId), messages.nextQueued(topicId)].filter(
      (open) => open !== undefined,
    )) {
      endTurn(this.runtime, id, {
        status: 'failed',
        errorCode: DROPPED,
        errorMessage: 'This worker gave the topic up.',
      });
    }
  }

  /** What was kept from an earlier stay is out of date, so the topic starts from the daemon's memory of it. */
  #moveIn(topicId: number, { summary, turns }: NonNullable<Assignment['memory']>): void {
    const { store } = this.runtime;
    store.messages.removeAll(topicId);
    store.topics.update(topicId, { memoryAfter: 0, summary, summaryThrough: 0 });
    store.sessions.update(topicId, { conversation: null, transcript: null });
    for (const turn of turns) {
      const { id, kind, origin, text, endedAt } = turn;
      store.messages.add({ id, topicId, kind, origin, text });
      store.messages.update(id, { ...outcomeOf(turn), endedAt });
      this.unreported.remove(id);
    }
  }

  /** The daemon has ended or interrupted any other message of its own. */
  #stopAllBut(topicId: number, wanted: string | undefined): void {
    const { messages } = this.runtime.store;
    for (const { id, origin } of messages.running(topicId)) {
      if (id !== wanted && origin === 'sender') messages.update(id, { stopAsked: 'end' });
    }
    const queued = messages.nextQueued(topicId);
    if (queued && queued.id !== wanted) endTurn(this.runtime, queued.id, { status: 'interrupted' });
  }

  /** False if the message is already here. */
  #queue(topicId: number, message: Message): boolean {
    const { store } = this.runtime;
    const { id, kind, origin, text, framework, model, cutOff } = message;
    const known = store.messages.get(id);
    if (known && known.errorCode !== DROPPED) {
      // A reply that was refused under a former lease need not be worked out again.
      if (known.endedAt !== null) this.unreported.add(id);
      return false;
    }
    if (known) store.messages.remove(id);
    store.messages.add({ id, topicId, kind, origin, text, framework, model });
    // The pane's record of pastes goes by this count, and the pane may be one that has seen the message.
    if (cutOff || known) store.messages.update(id, { cutOff, sends: known?.sends ?? 0 });
    return true;
  }
}
