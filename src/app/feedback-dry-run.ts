/** Checks another system's export against our rules, with no daemon. Its only write is the audit. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { describeIssues } from '../bridges/parse.js';
import { compareFingerprints, compareOutcomes, type Divergence } from '../policies/feedback/parity.js';
import { Refusal } from '../policies/refusal.js';
import { openDatabase } from '../store/database.js';
import { FeedbackStore, shadowOf } from '../store/feedback.js';
import tables from '../store/migrations/007-feedback-and-peers.js';
import { readJsonc } from './jsonc.js';

/** Exports write an absent value either way. */
const orElse = <Value>(shape: z.ZodType<Value>, absent: Value) =>
  shape.nullish().transform((value) => value ?? absent);
const text = orElse(z.string(), '');
const outcomes = z.array(
  z.object({ fingerprint: z.string().min(1), status: z.string(), recurrenceCount: orElse(z.int(), 0) }),
);

const exportShape = z.strictObject({
  clusters: z.array(
    z.object({
      clusterId: z.string().min(1),
      title: z.string(),
      description: text,
      type: text,
      fingerprint: text,
    }),
  ),
  ourOutcomes: outcomes.optional(),
  theirOutcomes: outcomes.optional(),
});

export interface DryRun {
  divergent: boolean;
  clustersCompared: number;
  clustersSkipped: number;
  outcomesCompared: boolean;
  divergences: Divergence[];
  audit: string;
}

export function dryRun(file: string, audit: string): DryRun {
  const written = readJsonc(file);
  const { data, error } = exportShape.safeParse(Array.isArray(written) ? { clusters: written } : written);
  if (error) throw new Refusal('bad_file', `${file} is not an export of clusters: ${describeIssues(error)}`);

  const loaded = new FeedbackStore(openDatabase(':memory:', [tables]));
  for (const { clusterId, ...cluster } of data.clusters) {
    if (loaded.getCluster(clusterId))
      throw new Refusal('bad_file', `${file} has the cluster ${clusterId} twice.`);
    loaded.upsertClusterFromItem(clusterId, { ...cluster, receivedAt: 0 });
  }
  const clusters = shadowOf(loaded).getActiveClusters();
  const ofOutcomes =
    data.ourOutcomes && data.theirOutcomes && compareOutcomes(data.ourOutcomes, data.theirOutcomes);
  const divergences = [...compareFingerprints(clusters), ...(ofOutcomes ?? [])];
  const clustersCompared = clusters.filter(({ fingerprint }) => fingerprint).length;
  const summary = {
    divergent: divergences.length > 0,
    clustersCompared,
    clustersSkipped: clusters.length - clustersCompared,
    outcomesCompared: ofOutcomes !== undefined,
  };

  const at = new Date();
  const lines = [...divergences, { kind: 'summary', file, ...summary, divergences: divergences.length }];
  mkdirSync(dirname(audit), { recursive: true, mode: 0o700 });
  appendFileSync(audit, lines.map((line) => `${JSON.stringify({ at, ...line })}\n`).join(''), {
    mode: 0o600,
  });
  return { ...summary, divergences, audit };
}
