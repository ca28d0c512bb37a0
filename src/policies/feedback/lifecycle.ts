/** A cluster of reports about one fault, and the statuses that it may pass through. */
import { Refusal } from '../refusal.js';

export interface Report {
  feedbackId: string;
  type: string;
  title: string;
  description: string;
  status: 'unprocessed' | 'processed';
  receivedAt: number;
  version: string;
}

export interface Cluster {
  clusterId: string;
  type: string;
  title: string;
  description: string;
  status: string;
  /** Why it has that status. */
  reason: string | null;
  fingerprint: string | null;
  reportCount: number;
  /** How many times it came back after a fix. */
  recurrenceCount: number;
  createdAt: number;
  updatedAt: number;
  fixedInVersion: string | null;
  fixAppliedAt: number | null;
  dispatchedAt: number | null;
}

const NEXT = new Map<string, string[]>(
  Object.entries({
    new: ['investigating', 'wontfix', 'duplicate', 'deferred'],
    investigating: ['research_complete', 'wontfix', 'duplicate', 'deferred'],
    research_complete: ['fix_applied', 'investigating'],
    fix_applied: ['dispatched', 'chronic'],
    dispatched: ['verified', 'verified_tentative', 'chronic'],
    verified_tentative: ['verified', 'closed', 'chronic'],
    verified: ['closed', 'chronic'],
    chronic: ['investigating', 'chronic_escalated', 'wontfix'],
    deferred: ['new'],
    needs_human_verify: ['verified', 'wontfix', 'duplicate'],
  }),
);

/** The first two are other systems' words. */
export const isFixed = (status: string): boolean => ['fixed', 'resolved', 'fix_applied'].includes(status);

export const isCycling = ({ status, recurrenceCount }: Cluster): boolean =>
  ['new', 'investigating', 'fix_applied'].includes(status) && recurrenceCount >= 2;

export type Reopening = Pick<Cluster, 'status' | 'recurrenceCount'>;

/** What one more report does to a cluster that had been put aside. */
export function reopening({ status, recurrenceCount }: Cluster): Reopening | undefined {
  if (isFixed(status)) return { status: 'investigating', recurrenceCount: recurrenceCount + 1 };
  return status === 'deferred' ? { status: 'new', recurrenceCount } : undefined;
}

export function checkTransition(
  { status: from, recurrenceCount }: Reopening,
  to: string,
  { reason = '', dispatchId }: { reason?: string; dispatchId?: string },
): void {
  const refuse = (why: string): never => {
    throw new Refusal('bad_transition', why, 409);
  };
  const next = NEXT.get(from) ?? refuse(`The status ${from} is final.`);
  if (!next.includes(to)) refuse(`After ${from} comes one of ${next.join(', ')}, not ${JSON.stringify(to)}.`);
  if (['wontfix', 'closed', 'chronic_escalated'].includes(to) && reason.trim().length < 20)
    refuse(`The status ${to} needs a reason of at least 20 characters.`);
  if (to === 'dispatched' && !dispatchId)
    refuse('The status dispatched needs a dispatch. Dispatch it to a topic first.');
  if (to === 'chronic' && recurrenceCount >= 3)
    refuse('It has come back 3 times or more, so it cannot be set aside as chronic.');
}
