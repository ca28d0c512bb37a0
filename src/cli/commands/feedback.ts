import { join } from 'node:path';
import type { Command } from 'commander';
import type { ClusterDetail, ClusterView } from '../../actors/feedback/triage.js';
import type { DryRun } from '../../app/feedback-dry-run.js';
import { findHome } from '../../app/home.js';
import type { Dispatch } from '../../store/feedback.js';
import { call } from '../client.js';
import { JSON_FLAG, type JsonOption, show, table } from '../output.js';

const pathOf = (id: string): string => `/feedback/${encodeURIComponent(id)}`;

const row = ({ reportCount, status, cycling, clusterId, title }: ClusterView): string[] => [
  `${reportCount}×`,
  cycling ? `${status} (cycling)` : status,
  clusterId,
  title.replace(/\s+/g, ' '),
];

function describeCluster(cluster: ClusterDetail): string {
  const at = (time: number): string => new Date(time).toISOString();
  return [
    table([row(cluster)]),
    `Fingerprint ${cluster.fingerprint}. Recurrences after a fix: ${cluster.recurrenceCount}.`,
    ...(cluster.reason ? [`Reason: ${cluster.reason}`] : []),
    ...cluster.dispatches.map(
      ({ createdAt, topic, dispatchId }) => `${at(createdAt)}  dispatched to ${topic} as ${dispatchId}`,
    ),
    ...cluster.reports.map(({ receivedAt, version, title, description }) =>
      `${at(receivedAt)}  ${version}  ${title}\n${description.replace(/^/gm, '    ')}`.trimEnd(),
    ),
  ].join('\n');
}

function describeDryRun({ divergences, ...summary }: DryRun): string {
  return [
    ...Object.entries(summary).map(([name, value]) => `${name}: ${value}`),
    ...divergences.map(
      ({ kind, key, ours, theirs }) =>
        `${kind} of ${key}: ours ${ours ?? 'absent'}, theirs ${theirs ?? 'absent'}`,
    ),
  ].join('\n');
}

export function feedbackCommands(program: Command): void {
  const feedback = program.command('feedback').description('see and act on reported faults');
  const command = (usage: string, description: string): Command =>
    feedback
      .command(usage)
      .description(description)
      .option(...JSON_FLAG);

  command('list', 'list the clusters of reports, the most reported first').action(
    async (options: JsonOption) => {
      const { clusters } = await call<{ clusters: ClusterView[] }>('/feedback');
      show(clusters, options, () => table(clusters.map(row)) || 'Nothing has been reported.');
    },
  );

  command('show <cluster>', 'show a cluster and its newest reports').action(
    async (id: string, options: JsonOption) =>
      show(await call<ClusterDetail>(pathOf(id)), options, describeCluster),
  );

  command('set <cluster> <status>', "change a cluster's status")
    .option('--reason <text>', 'why; wontfix, closed and chronic_escalated need one')
    .option('--fixed-in-version <version>', 'the version that holds the fix')
    .action(async (id: string, status: string, { json, ...options }: JsonOption) => {
      const cluster = await call<ClusterDetail>(`${pathOf(id)}/status`, { body: { status, ...options } });
      show(cluster, { json }, () => table([row(cluster)]));
    });

  command('dispatch <cluster> <topic>', "hand a cluster to a topic's agent to fix").action(
    async (id: string, topic: string, options: JsonOption) => {
      const dispatch = await call<Dispatch>(`${pathOf(id)}/dispatch`, { body: { topic } });
      show(dispatch, options, () => `Sent to ${topic} as message ${dispatch.dispatchId}.`);
    },
  );

  command(
    'dry-run <clusters.json>',
    "check another system's clusters against our rules; exits 1 if they diverge",
  )
    .option('--audit <file>', "where to append the audit (default: feedback-audit.jsonl in coppice's home)")
    .action(async (file: string, options: JsonOption & { audit?: string }) => {
      const { dryRun } = await import('../../app/feedback-dry-run.js');
      const result = dryRun(file, options.audit ?? join(findHome(), 'feedback-audit.jsonl'));
      show(result, options, describeDryRun);
      if (result.divergent) process.exitCode = 1;
    });
}
