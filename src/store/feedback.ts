import type { Cluster, Reopening, Report } from '../policies/feedback/lifecycle.js';
import { Repository } from './repository.js';

export interface Dispatch {
  /** The id of the message that took the cluster to its topic. */
  dispatchId: string;
  clusterId: string;
  title: string;
  topic: string;
  createdAt: number;
}

export interface Metrics {
  captured: number;
  created: number;
  merged: number;
  reopened: number;
}

/** Older ones live on only in the cluster's count, so a fault that never stops cannot fill the disk. */
const KEPT_REPORTS = 100;

export class FeedbackStore extends Repository<Cluster> {
  /** Oldest first. */
  getUnprocessedFeedback(): Report[] {
    return this.sql<Report>(
      'SELECT * FROM feedbackReports WHERE clusterId IS NULL ORDER BY receivedAt, rowid',
    ).all();
  }

  /** Oldest first. A cluster with a final status still takes reports, so that its fault stays one line. */
  getActiveClusters(): Cluster[] {
    return this.sql('SELECT * FROM feedbackClusters ORDER BY rowid').all();
  }

  getCluster(clusterId: string): Cluster | undefined {
    return this.sql('SELECT * FROM feedbackClusters WHERE clusterId = ?').get(clusterId);
  }

  getReport(feedbackId: string): (Report & { clusterId: string | null }) | undefined {
    return this.sql<Report & { clusterId: string }>('SELECT * FROM feedbackReports WHERE feedbackId = ?').get(
      feedbackId,
    );
  }

  hasFeedback(feedbackId: string): boolean {
    return this.getReport(feedbackId) !== undefined;
  }

  /** Newest first. */
  listReports(clusterId: string): Report[] {
    return this.sql<Report>('SELECT * FROM feedbackReports WHERE clusterId = ? ORDER BY rowid DESC').all(
      clusterId,
    );
  }

  /** Newest first. */
  listDispatches(clusterId: string | null = null): Dispatch[] {
    return this.sql<Dispatch>(
      'SELECT * FROM feedbackDispatches WHERE clusterId = coalesce(?, clusterId) ORDER BY rowid DESC',
    ).all(clusterId);
  }

  /** The newest. */
  findDispatchByTitle(title: string): Dispatch | undefined {
    return this.sql<Dispatch>('SELECT * FROM feedbackDispatches WHERE title = ? ORDER BY rowid DESC').get(
      title,
    );
  }

  metrics(): Metrics {
    return this.sql<Metrics>(
      `SELECT total(reportCount) + (SELECT count(*) FROM feedbackReports WHERE clusterId IS NULL) AS captured,
         count(*) AS created, total(reportCount - 1) AS merged, total(reopenCount) AS reopened FROM feedbackClusters`,
    ).get() as Metrics;
  }

  addFeedback(report: Omit<Report, 'status'>): void {
    this.sql(
      `INSERT INTO feedbackReports (feedbackId, type, title, description, status, receivedAt, version)
       VALUES (@feedbackId, @type, @title, @description, 'unprocessed', @receivedAt, @version)`,
    ).run(report);
  }

  upsertClusterFromItem(
    clusterId: string,
    item: Pick<Report, 'type' | 'title' | 'description' | 'receivedAt'> & Pick<Cluster, 'fingerprint'>,
  ): void {
    this.sql(
      `INSERT INTO feedbackClusters (clusterId, type, title, description, status, fingerprint, createdAt, updatedAt)
       VALUES (@clusterId, @type, @title, @description, 'new', @fingerprint, @receivedAt, @receivedAt)
       ON CONFLICT DO UPDATE SET reportCount = reportCount + 1, updatedAt = @receivedAt`,
    ).run({ ...item, clusterId });
  }

  mergeIntoCluster(clusterId: string, { receivedAt }: Report): void {
    this.sql(
      'UPDATE feedbackClusters SET reportCount = reportCount + 1, updatedAt = ? WHERE clusterId = ?',
    ).run(receivedAt, clusterId);
  }

  applyReopen(clusterId: string, reopening: Reopening): void {
    this.sql(
      `UPDATE feedbackClusters SET status = @status, reason = NULL, recurrenceCount = @recurrenceCount,
         reopenCount = reopenCount + 1 WHERE clusterId = @clusterId`,
    ).run({ ...reopening, clusterId });
  }

  markProcessed(feedbackId: string, clusterId: string): void {
    this.sql("UPDATE feedbackReports SET status = 'processed', clusterId = ? WHERE feedbackId = ?").run(
      clusterId,
      feedbackId,
    );
    this.sql(
      `DELETE FROM feedbackReports WHERE rowid IN
         (SELECT rowid FROM feedbackReports WHERE clusterId = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${KEPT_REPORTS})`,
    ).run(clusterId);
  }

  createDispatch(dispatch: Dispatch): void {
    this.sql(
      `INSERT INTO feedbackDispatches (dispatchId, clusterId, title, topic, createdAt)
       VALUES (@dispatchId, @clusterId, @title, @topic, @createdAt)`,
    ).run(dispatch);
  }

  updateCluster(clusterId: string, changes: Partial<Omit<Cluster, 'clusterId'>>): void {
    this.sql(`UPDATE feedbackClusters SET ${this.assignments(changes)} WHERE clusterId = @clusterId`).run({
      ...changes,
      clusterId,
    });
  }
}

const READS = new Set<PropertyKey>([
  'getUnprocessedFeedback',
  'getActiveClusters',
  'getCluster',
  'getReport',
  'hasFeedback',
  'listReports',
  'listDispatches',
  'findDispatchByTitle',
  'metrics',
] satisfies (keyof FeedbackStore)[]);

/** The store, read-only: any method that is not a listed read throws. Each read makes new objects. */
export function shadowOf(store: FeedbackStore): FeedbackStore {
  return new Proxy(store, {
    get: (_, method: keyof FeedbackStore) =>
      READS.has(method)
        ? store[method].bind(store)
        : () => {
            throw new Error(`The shadow store is read-only, and ${String(method)} would write.`);
          },
  });
}
