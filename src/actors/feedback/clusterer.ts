/** Puts each report in the cluster of its fault. It is the only maker of clusters, so its index of them stays true. */
import { computeFingerprint } from '../../policies/feedback/fingerprint.js';
import { type Cluster, isFixed, type Report, reopening } from '../../policies/feedback/lifecycle.js';
import { SimilarityIndex } from '../../policies/feedback/similarity.js';
import type { FeedbackStore } from '../../store/feedback.js';

/** A report must be more alike to undo a fix. */
const REOPEN_THRESHOLD = 0.55;

type Known = Pick<Cluster, 'clusterId' | 'title' | 'description' | 'fingerprint'>;

export class Clusterer {
  readonly #similar = new SimilarityIndex();
  readonly #byFingerprint = new Map<string | null, string>();

  constructor(private readonly store: FeedbackStore) {
    for (const cluster of store.getActiveClusters()) this.#index(cluster);
  }

  /** Call it in a transaction, and discard this clusterer if that fails. */
  process(): void {
    for (const report of this.store.getUnprocessedFeedback()) {
      const fingerprint = computeFingerprint(report.type, report.title);
      const cluster = this.#match(report, fingerprint);
      this.store.markProcessed(
        report.feedbackId,
        cluster ? this.#join(cluster, report) : this.#found(report, fingerprint),
      );
    }
  }

  #match({ title, description }: Report, fingerprint: string): Cluster | undefined {
    const same = this.#byFingerprint.get(fingerprint);
    const best = same ? { id: same, score: 1 } : this.#similar.best(`${title} ${description}`);
    if (!best) return undefined;
    const cluster = this.store.getCluster(best.id) as Cluster;
    return isFixed(cluster.status) && best.score < REOPEN_THRESHOLD ? undefined : cluster;
  }

  #join(cluster: Cluster, report: Report): string {
    this.store.mergeIntoCluster(cluster.clusterId, report);
    const reopened = reopening(cluster);
    if (reopened) this.store.applyReopen(cluster.clusterId, reopened);
    return cluster.clusterId;
  }

  #found(report: Report, fingerprint: string): string {
    const words = report.title.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    const slug = (length: number): string => words.join('-').slice(0, length).replace(/-$/, '');
    const plain = `cluster-${slug(60)}`;
    const unique = ['cluster', slug(47), fingerprint.slice(0, 12)].filter(Boolean).join('-');
    const clusterId = words.length > 0 && !this.store.getCluster(plain) ? plain : unique;
    this.store.upsertClusterFromItem(clusterId, { ...report, fingerprint });
    this.#index({ ...report, clusterId, fingerprint });
    return clusterId;
  }

  #index({ clusterId, title, description, fingerprint }: Known): void {
    this.#similar.add(clusterId, `${title} ${description}`);
    this.#byFingerprint.set(fingerprint, clusterId);
  }
}
