/** Writes what workers report into the daemon's own record and onto its bus, as if it had happened here. */
import { closeApproval, describeApproval } from '../../../actors/approvals.js';
import type { SessionView } from '../../../actors/session/session-list.js';
import { announce, endTurn, outcomeOf } from '../../../actors/turns.js';
import { recordsOf } from '../../../actors/unattended/records.js';
import type { Approval } from '../../../store/approvals.js';
import type { Lease, Leases } from '../../../store/leases.js';
import type { Link, NatsRuntime } from '../link.js';
import type { Report, Snapshot } from '../protocol.js';

declare module '../../../bus/index.js' {
  interface Subjects {
    /** A worker reported a turn under a lease that it no longer holds. */
    'workers.refused': { topic: string; id: string };
  }
}

export class Mirror {
  constructor(
    private readonly runtime: NatsRuntime,
    private readonly leases: Leases,
    private readonly link: Link,
  ) {}

  /** With no snapshot, the node is gone. */
  showNode(node: string, snapshot: Snapshot | undefined): void {
    const { bus, sessions, store } = this.runtime;
    const shown = new Map(
      sessions.all().flatMap((view) => (view.node === node ? [[view.topicId, view]] : [])),
    );
    for (const { token, started, ...remote } of snapshot?.sessions ?? []) {
      const { topicId } = this.#leaseOf(remote.topic, token) ?? {};
      if (topicId === undefined) continue;
      this.#showSession({ ...remote, id: `session-${topicId}`, topicId, node }, shown.get(topicId));
      shown.delete(topicId);
      if (started && store.messages.nextQueued(topicId)?.id === started) {
        store.lightly(() => store.messages.update(started, { status: 'running' }));
        bus.publish(`turn.${topicId}.started`, {
          id: started,
          topicId,
          topic: remote.topic,
          origin: 'sender',
        });
      }
    }
    for (const view of shown.values())
      bus.publish(`session.${view.topicId}.asleep`, { ...view, state: 'asleep', pid: null });
    this.#showApprovals(node, snapshot?.approvals ?? []);
  }

  record({ topic, token, message, runOutcome, clearedThrough }: Report): void {
    const { store, bus } = this.runtime;
    const { id, kind, origin, text, notice } = message;
    if (kind === 'notice') {
      announce(this.runtime, topic, message.reply ?? '', id);
      return;
    }
    const { topicId } = this.#leaseOf(topic, token) ?? {};
    if (topicId === undefined) {
      bus.publish('workers.refused', { topic, id });
      return;
    }
    store.transaction(() => {
      if (origin !== 'sender' && !store.messages.get(id))
        store.messages.add({ id, topicId, kind, origin, text });
      if (store.messages.update(id, { notice }) && runOutcome)
        recordsOf(this.runtime).runs.update(id, { outcome: runOutcome });
      endTurn(this.runtime, id, outcomeOf(message));
      const memoryAfter = clearedThrough ? (store.messages.get(clearedThrough)?.seq ?? 0) : 0;
      if (memoryAfter > store.topics.get(topicId).memoryAfter)
        store.topics.forgetThrough(topicId, memoryAfter);
    });
  }

  /** Hands a person's answer to the worker that waits for it. If it is lost, the next snapshot brings us back here. */
  passAnswer({ id, topicId, status, answers, scope }: Approval): void {
    const { wire } = this.link;
    const node = this.leases.get(topicId)?.node;
    wire?.publish(`${wire.names.workers}.node.${node}.answer`, { id, status, answers, scope });
  }

  #showSession(view: SessionView, before: SessionView | undefined): void {
    const { bus } = this.runtime;
    if (before?.cause && !view.cause) bus.publish(`session.${view.topicId}.healed`, view);
    if (view.state !== before?.state)
      bus.publish(`session.${view.topicId}.${view.state}`, { ...view, from: before?.state });
    else if (view.model !== before.model || view.pid !== before.pid)
      bus.publish(`session.${view.topicId}.updated`, view);
  }

  #showApprovals(node: string, open: Snapshot['approvals']): void {
    const { store, bus } = this.runtime;
    for (const { topic, ...remote } of open) {
      const topicId = store.topics.named(topic)?.id;
      if (topicId === undefined || this.leases.get(topicId)?.node !== node) continue;
      const known = store.approvals.get(remote.id);
      if (known && known.status !== 'open') this.passAnswer(known);
      if (known) continue;
      store.approvals.add({ ...remote, topicId });
      bus.publish(`approval.${topicId}.opened`, describeApproval(this.runtime, { ...remote, topicId }));
    }
    for (const { id, topicId, expiresAt } of store.approvals.open()) {
      if (this.leases.get(topicId)?.node !== node || open.some((remote) => remote.id === id)) continue;
      closeApproval(this.runtime, id, expiresAt <= Date.now() ? 'expired' : 'withdrawn');
    }
  }

  #leaseOf(topic: string, token: number | undefined): Lease | undefined {
    const lease = this.leases.get(this.runtime.store.topics.named(topic)?.id ?? 0);
    return lease?.token === token ? lease : undefined;
  }
}
