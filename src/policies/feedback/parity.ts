/** Compares another system's clusters and outcomes with ours. Order never matters. */
import { computeFingerprint } from './fingerprint.js';
import type { Cluster } from './lifecycle.js';

export type Outcome = { fingerprint: string } & Pick<Cluster, 'status' | 'recurrenceCount'>;

export interface Divergence {
  kind: 'fingerprint' | 'status' | 'recurrence' | 'missing';
  /** A cluster's id for `fingerprint`, and otherwise the fingerprint. */
  key: string;
  ours: string | null;
  theirs: string | null;
}

export function compareFingerprints(clusters: Cluster[]): Divergence[] {
  return clusters.flatMap(({ clusterId, type, title, fingerprint }) => {
    const ours = computeFingerprint(type, title);
    return fingerprint && fingerprint !== ours
      ? { kind: 'fingerprint', key: clusterId, ours, theirs: fingerprint }
      : [];
  });
}

export function compareOutcomes(ourList: Outcome[], theirList: Outcome[]): Divergence[] {
  const [ourGroups, theirGroups] = [byFingerprint(ourList), byFingerprint(theirList)];
  return [...new Set([...ourGroups.keys(), ...theirGroups.keys()])].sort().flatMap((key) => {
    const [ourGroup, theirGroup] = [ourGroups.get(key), theirGroups.get(key)];
    const compare = (kind: Divergence['kind'], field: keyof Outcome): Divergence[] => {
      // A list that repeats a fingerprint is compared by all that it says of it.
      const [ours = null, theirs = null] = [ourGroup, theirGroup].map((group) =>
        group
          ?.map((it) => it[field])
          .sort()
          .join(),
      );
      return ours === theirs ? [] : [{ kind, key, ours, theirs }];
    };
    if (!ourGroup || !theirGroup) return compare('missing', 'status');
    return [...compare('status', 'status'), ...compare('recurrence', 'recurrenceCount')];
  });
}

function byFingerprint(outcomes: Outcome[]): Map<string, Outcome[]> {
  const groups = new Map<string, Outcome[]>();
  for (const outcome of outcomes) {
    const group = groups.get(outcome.fingerprint) ?? [];
    group.push(outcome);
    groups.set(outcome.fingerprint, group);
  }
  return groups;
}
