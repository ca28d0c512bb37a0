/** Takes reports from people and from coppice's own degradations. A report is clustered in the commit that stores it. */

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Call } from '../../bus/index.js';
import type { Cluster } from '../../policies/feedback/lifecycle.js';
import { headlineOf } from '../../policies/outage.js';
import { VERSION } from '../../policies/version.js';
import { FeedbackStore } from '../../store/feedback.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { Clusterer } from './clusterer.js';

export const MAX_TITLE = 200;
export const MAX_DESCRIPTION = 10_000;

export const newReport = z.strictObject({
  /** A second report with the same id is the first one again. */
  feedbackId: z.string().min(1).max(255).optional(),
  type: z
    .string()
    .regex(/^[\w-]{1,40}$/, 'must be one word, such as bug or feature')
    .default('bug'),
  title: z.string().trim().min(1).max(MAX_TITLE),
  description: z.string().max(MAX_DESCRIPTION).default(''),
  version: z.string().min(1).max(100).optional(),
});
type NewReport = z.infer<typeof newReport>;

interface Filed {
  feedbackId: string;
  cluster: Cluster;
}

declare module '../../bus/index.js' {
  interface Subjects {
    'feedback.report': Call<NewReport, Filed>;
  }
}

export function feedback(runtime: Runtime): WorkerSpec {
  const { bus, store, log } = runtime;
  const reports = new FeedbackStore(store.db);
  return {
    id: 'feedback',
    start(scope) {
      // Made for the first report, so that start-up does not grow with the clusters.
      let clusterer: Clusterer | undefined;
      const file = ({ feedbackId = randomUUID(), version = VERSION, ...report }: NewReport): Filed => {
        const inUse = clusterer ?? new Clusterer(reports);
        clusterer = undefined;
        store.transaction(() => {
          if (reports.hasFeedback(feedbackId)) return;
          reports.addFeedback({ ...report, feedbackId, version, receivedAt: Date.now() });
          inUse.process();
        });
        clusterer = inUse;
        return {
          feedbackId,
          cluster: reports.getCluster(reports.getReport(feedbackId)?.clusterId as string) as Cluster,
        };
      };
      bus.serve('feedback.report', file, within(scope));

      // A part repeats its cause at each retry, and that is one report until it has healed.
      const reported = new Map<string, string>();
      const partOf = (subject: string): string => subject.slice(0, subject.lastIndexOf('.'));
      const onDegraded = (payload: unknown, { subject }: { subject: string }): void => {
        const part = partOf(subject);
        const cause = headlineOf(String((payload as { cause?: string }).cause));
        if (reported.get(part) === cause) return;
        reported.set(part, cause);
        const title = `[DEGRADATION] ${part.replace(/\.\d+$/, '')}: ${cause}`
          .slice(0, MAX_TITLE)
          .toWellFormed();
        file({ type: 'bug', title, description: cause.slice(0, MAX_DESCRIPTION) });
      };
      // A full disk degrades other parts, and must not crash this one each time that they say so.
      const options = {
        signal: scope.signal,
        onError: (err: unknown) => log.error({ err }, 'a degradation was not filed'),
      };
      for (const pattern of ['*.degraded', '*.*.degraded']) bus.tap(pattern, onDegraded, options);
      for (const pattern of ['*.healed', '*.*.healed', 'session.*.asleep'])
        bus.tap(pattern, (_, { subject }) => reported.delete(partOf(subject)), options);
    },
  };
}
