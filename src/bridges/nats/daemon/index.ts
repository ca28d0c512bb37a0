/** The daemon's side of a cluster: it keeps the record, opens the bus, and hands topics to workers. */
import { AckPolicy, type JsMsg } from '@nats-io/jetstream';
import { within } from '../../../actors/binding.js';
import { reportHealth } from '../../../actors/report-health.js';
import type { TreeView } from '../../../actors/supervision.js';
import type { Approval } from '../../../store/approvals.js';
import { DAEMON_NODE, Leases } from '../../../store/leases.js';
import type { Scope } from '../../../supervisors/index.js';
import { completeOnWorker, volunteer } from '../completions.js';
import { Link, type NatsRuntime } from '../link.js';
import { Joiner } from '../parts.js';
import type { Report, Snapshot } from '../protocol.js';
import type { Wire } from '../wire.js';
import { Dispatcher } from './dispatcher.js';
import { Mirror } from './mirror.js';
import { openBus } from './open-bus.js';
import { REPORTS_CONSUMER, Roster } from './roster.js';

export async function runDaemonSide(runtime: NatsRuntime, scope: Scope): Promise<void> {
  const { bus, store } = runtime;
  // An earlier run of the bridge may have ended while it was degraded.
  for (const part of ['nats', 'workers']) reportHealth(runtime, part, undefined);
  const link = new Link();
  const leases = new Leases(store.db);
  const mirror = new Mirror(runtime, leases, link);
  const roster = new Roster(leases, (node) => {
    mirror.showNode(node, roster.snapshotOf(node));
    syncAll();
  });
  const dispatcher = new Dispatcher(runtime, leases, roster, link);
  const syncAll = scope.guard(() => dispatcher.syncAll());
  const topicIdIn = (subject: string): number => Number(subject.split('.')[1]);

  runtime.workers = {
    list: () =>
      roster.alive().map(({ node, frameworks, workspaces, maxSessions, sessions, draining }) => ({
        node,
        frameworks,
        workspaces,
        maxSessions,
        draining,
        sessions: sessions.length,
      })),
    complete: (request, signal) => completeOnWorker(runtime, link.wire, request, signal),
    trees: () =>
      roster
        .alive()
        .flatMap(({ node, tree }) => (tree ? { ...underNode(node, tree), id: `node:${node}` } : [])),
  };

  const options = within(scope);
  bus.subscribe(
    'turn.*.queued',
    ({ topicId, kind }) => (kind === 'command' ? undefined : dispatcher.sync(topicId)),
    options,
  );
  bus.subscribe(
    'turn.*.ended',
    ({ topicId }) => (store.messages.nextQueued(topicId) ? dispatcher.sync(topicId) : undefined),
    options,
  );
  bus.subscribe('topic.*.changed', (_, { subject }) => dispatcher.sync(topicIdIn(subject)), options);
  bus.subscribe(
    'approval.*.closed',
    ({ id }) => mirror.passAnswer(store.approvals.get(id) as Approval),
    options,
  );
  for (const verb of ['restart', 'sleep'] as const) {
    bus.subscribe(
      `topic.*.${verb}`,
      ({ topic }, { subject }) => {
        const { node = DAEMON_NODE } = leases.get(topicIdIn(subject)) ?? {};
        link.wire?.publish(`${link.wire.names.workers}.node.${node}.tell`, { topic, verb });
      },
      options,
    );
  }

  link.onEachConnection((wire, signal) => openBus(bus, wire, signal));
  link.onEachConnection(async (wire, signal) => {
    const { workers } = wire.names;
    await takeReports(
      wire,
      signal,
      scope.guard((report) => mirror.record(report)),
      scope,
    );
    wire.serve<Snapshot>(`${workers}.snapshot`, async (snapshot) => {
      await roster.hear(snapshot, wire);
      if (roster.snapshotOf(snapshot.node) === snapshot) mirror.showNode(snapshot.node, snapshot);
      await (snapshot.draining ? dispatcher.syncAll() : dispatcher.retry());
    });
    wire.serve<{ topic: string; event: string; details: object }>(
      `${workers}.agent`,
      ({ topic, event, details }) => {
        const topicId = store.topics.named(topic)?.id;
        if (topicId)
          bus.publish(`agent.${topicId}.${event}` as `agent.${number}.tool`, { ...details, topicId });
      },
    );
    if (runtime.config.maxSessions > 0) volunteer(runtime, wire, DAEMON_NODE);
    wire.publish(`${workers}.roll-call`, {});
    syncAll();
    await roster.watch(wire, signal);
  });
  link.run(runtime, scope);
  await dispatcher.syncAll();
}

const underNode = (node: string, tree: TreeView): TreeView => ({
  ...tree,
  path: tree.path.replace('root', `root/node:${node}`),
  children: tree.children.map((child) => underNode(node, child)),
});

/** A report is acknowledged only once it is committed. If that fails, this child crashes and it comes again. */
async function takeReports(
  wire: Wire,
  signal: AbortSignal,
  record: (report: Report) => void,
  scope: Scope,
): Promise<void> {
  const { manager, streams, names } = wire;
  // A new consumer gets at once what a former connection took and never acknowledged.
  await manager.consumers.delete(names.reports, REPORTS_CONSUMER).catch(() => {});
  await manager.consumers.add(names.reports, {
    durable_name: REPORTS_CONSUMER,
    ack_policy: AckPolicy.Explicit,
  });
  const consumer = await streams.consumers.get(names.reports, REPORTS_CONSUMER);
  const joiner = new Joiner<JsMsg>();
  const callback = (message: JsMsg): void => {
    // The parts of a report that its sender never finished would otherwise come for ever.
    if (message.info.deliveryCount > 3) message.term();
    const whole = joiner.take(message);
    if (whole) record(whole.value as Report);
    if (!scope.signal.aborted) for (const piece of whole?.pieces ?? []) piece.ack();
  };
  const reports = await consumer.consume({ callback });
  signal.addEventListener('abort', () => reports.stop());
}
