/** A worker's side of a cluster: it holds a lease, runs the topics that the daemon gives it, and reports back. */
import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { closeApproval } from '../../../actors/approvals.js';
import { within } from '../../../actors/binding.js';
import { reportHealth } from '../../../actors/report-health.js';
import type { Approval, ApprovalOutcome } from '../../../store/approvals.js';
import { Leases, Unreported } from '../../../store/leases.js';
import type { Scope } from '../../../supervisors/index.js';
import { serveCompletions, volunteer } from '../completions.js';
import { Link, type NatsRuntime } from '../link.js';
import type { Assignment } from '../protocol.js';
import { Host } from './host.js';
import { Reporter } from './reporter.js';

export interface Node {
  name: string;
  link: Link;
  host: Host;
}

export function serveDaemon(runtime: NatsRuntime, scope: Scope): Node {
  const { bus, store, config, home, sessions } = runtime;
  const homeHash = createHash('sha256').update(home).digest('hex').slice(0, 4);
  const name = config.nats.node ?? `${hostname().replace(/[^\w-].*/, '')}-${homeHash}`;
  // An earlier run of the link may have ended while it was degraded.
  for (const part of ['nats', 'lease']) reportHealth(runtime, part, undefined);
  const link = new Link();
  const leases = new Leases(store.db);
  const unreported = new Unreported(store.db);
  const host = new Host(runtime, leases, unreported);
  const reporter = new Reporter(runtime, scope, { name, link, host, leases, unreported });
  unreported.noteEnds();
  let completions = { inHand: (): number => 0, leave: (): void => {} };

  /** Idle sessions are put to sleep, and with nothing left the lease is given back, so that none need wait it out. */
  const drain = async (): Promise<void> => {
    completions.leave();
    const awake = sessions.all().filter(({ topic }) => !host.release(topic));
    if (
      awake.length > 0 ||
      completions.inHand() > 0 ||
      unreported.oldest() !== undefined ||
      store.messages.topicsWithWork().length > 0
    )
      return;
    if (host.epoch) await link.wire?.leases.delete(name).catch(() => {});
    bus.publish('daemon.stop', { all: true });
  };
  const changed = (): Promise<void> | undefined => {
    reporter.publishSnapshot();
    return host.isDraining ? drain() : undefined;
  };

  const options = within(scope);
  bus.subscribe('turn.*.ended', () => reporter.reportTurns().then(changed), options);
  for (const subject of ['session.*.*', 'turn.*.started', 'approval.*.*', 'lease.held'] as const) {
    bus.subscribe(subject, changed, options);
  }
  bus.subscribe(
    'agent.*.*',
    ({ topicId, ...details }, { subject }) => {
      const event = subject.split('.')[2];
      link.wire?.publish(`${link.wire.names.workers}.agent`, {
        topic: store.topics.get(topicId).name,
        event,
        details,
      });
    },
    options,
  );
  bus.serve(
    'worker.drain',
    () => {
      host.isDraining = true;
      scope.guard(changed)();
      return { node: name };
    },
    options,
  );

  link.onEachConnection((wire) => {
    const ours = `${wire.names.workers}.node.${name}`;
    wire.serve(`${wire.names.workers}.roll-call`, () => reporter.publishSnapshot());
    completions = {
      inHand: serveCompletions(runtime, wire, name, () => host.isDraining && scope.guard(drain)()),
      leave: volunteer(runtime, wire, name),
    };
    if (host.isDraining) completions.leave();
    wire.serve<Assignment>(`${ours}.sync`, (assignment) => {
      scope.guard(() => Promise.resolve().then(() => reporter.reportTurns()))();
      return host.take(assignment);
    });
    wire.serve<{ topic: string; awaited?: string }>(`${ours}.release`, ({ topic, awaited }) =>
      host.release(topic, awaited),
    );
    wire.serve<Approval & { status: ApprovalOutcome }>(`${ours}.answer`, ({ id, status, answers, scope }) => {
      closeApproval(runtime, id, status, { answers: answers ?? undefined, scope });
    });
    wire.serve<{ topic: string; verb: 'restart' | 'sleep' }>(`${ours}.tell`, ({ topic, verb }) => {
      bus.publish(`topic.${store.topics.ensure(topic).id}.${verb}`, { topic });
    });
    reporter.publishSnapshot();
  });
  link.run(runtime, scope);
  return { name, link, host };
}
