/** Tells the daemon how things stand on a worker: ended turns through the stream, and the rest as snapshots. */
import { describeTree } from '../../../actors/supervision.js';
import { recordsOf } from '../../../actors/unattended/records.js';
import type { Leases, Unreported } from '../../../store/leases.js';
import type { Scope } from '../../../supervisors/index.js';
import { abilitiesOf } from '../abilities.js';
import type { Link, NatsRuntime } from '../link.js';
import type { Report, Snapshot } from '../protocol.js';
import { DROPPED, type Host } from './host.js';

export class Reporter {
  #isReporting = false;
  #snapshotDue: NodeJS.Immediate | undefined;

  constructor(
    private readonly runtime: NatsRuntime,
    private readonly scope: Scope,
    private readonly node: { name: string; link: Link; host: Host; leases: Leases; unreported: Unreported },
  ) {}

  /** In order, and each until the stream has it. What a failure leaves is tried again with the next snapshot. */
  async reportTurns(): Promise<void> {
    const { link, unreported } = this.node;
    if (this.#isReporting) return;
    this.#isReporting = true;
    try {
      for (let id = unreported.oldest(); id !== undefined && link.wire; id = unreported.oldest()) {
        const { wire } = link;
        const report = this.#reportOf(id);
        const isStored =
          !report ||
          (await wire.persist(`${wire.names.workers}.report`, report).then(
            () => true,
            () => false,
          ));
        if (!isStored || this.scope.signal.aborted) return;
        if (report) recordsOf(this.runtime).runs.update(id, { endedAt: Date.now() });
        unreported.remove(id);
      }
    } finally {
      this.#isReporting = false;
    }
  }

  /** Changes that come together go out as one. */
  publishSnapshot(): void {
    this.#snapshotDue ??= setImmediate(
      this.scope.guard(() => {
        const { link, host } = this.node;
        this.#snapshotDue = undefined;
        if (host.epoch) link.wire?.publish(`${link.wire.names.workers}.snapshot`, this.#snapshot(host.epoch));
        return this.reportTurns();
      }),
    );
  }

  #reportOf(id: string): Report | undefined {
    const { messages, topics } = this.runtime.store;
    const message = messages.get(id);
    if (!message || message.errorCode === DROPPED) return undefined;
    const { name, memoryAfter } = topics.get(message.topicId);
    return {
      topic: name,
      token: this.node.leases.get(message.topicId)?.token,
      message: message.origin === 'sender' ? { ...message, text: '' } : message,
      runOutcome: recordsOf(this.runtime).runs.get(id)?.outcome ?? undefined,
      clearedThrough: memoryAfter > 0 ? messages.page(message.topicId, memoryAfter - 1, 1)[0]?.id : undefined,
    };
  }

  #snapshot(epoch: string): Snapshot {
    const { store, sessions, config } = this.runtime;
    const { name, host, leases } = this.node;
    const root = this.scope.lookup('root');
    return {
      node: name,
      epoch,
      ...abilitiesOf(this.runtime),
      maxSessions: config.maxSessions,
      draining: host.isDraining,
      sessions: sessions.all().map((view) => ({
        ...view,
        token: leases.get(view.topicId)?.token ?? 0,
        started: store.messages.running(view.topicId).find(({ origin }) => origin === 'sender')?.id,
      })),
      approvals: store.approvals
        .open()
        .map((approval) => ({ ...approval, topic: store.topics.get(approval.topicId).name })),
      tree: root && describeTree(root.tree()),
    };
  }
}
