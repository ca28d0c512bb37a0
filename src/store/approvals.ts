import type { ToolCall } from '../policies/permissions.js';
import { Repository } from './repository.js';

/** `withdrawn`: the agent stopped waiting, or a person answered in its terminal. */
export type ApprovalOutcome = 'allowed' | 'denied' | 'expired' | 'withdrawn';

export interface Approval {
  id: string;
  topicId: number;
  status: 'open' | ApprovalOutcome;
  reason: string;
  call: ToolCall;
  /** One for each of the call's questions. */
  answers: string[] | null;
  /** What it shares with the requests that one answer may cover. Null where each must be asked. */
  likeness: string | null;
  scope: 'once' | 'session';
  createdAt: number;
  expiresAt: number;
}

export interface AnswerDetails {
  answers?: string[];
  scope?: Approval['scope'];
}

type Row = Omit<Approval, 'call' | 'answers'> & { call: string; answers: string | null };

const fromRow = (row: Row): Approval => ({
  ...row,
  call: JSON.parse(row.call),
  answers: JSON.parse(row.answers ?? 'null'),
});

export class Approvals extends Repository<Row> {
  add(approval: Approval): void {
    this.sql(
      `INSERT INTO approvals (id, topicId, status, reason, call, likeness, createdAt, expiresAt)
       VALUES (@id, @topicId, @status, @reason, @call, @likeness, @createdAt, @expiresAt)`,
    ).run({ ...approval, call: JSON.stringify(approval.call) });
  }

  get(id: string): Approval | undefined {
    const row = this.sql('SELECT * FROM approvals WHERE id = ?').get(id);
    return row && fromRow(row);
  }

  /** Oldest first, of one topic or of all. */
  open(topicId?: number): Approval[] {
    return this.sql(
      `SELECT * FROM approvals INDEXED BY openApprovals
       WHERE status = 'open' AND (@topicId IS NULL OR topicId = @topicId) ORDER BY rowid`,
    )
      .all({ topicId: topicId ?? null })
      .map(fromRow);
  }

  isAllowedForSession(likeness: string): boolean {
    return !!this.sql("SELECT 1 FROM approvals WHERE likeness = ? AND scope = 'session'").get(likeness);
  }

  /** Only the first answer counts. Returns whether this was it. */
  close(id: string, status: ApprovalOutcome, { answers, scope = 'once' }: AnswerDetails = {}): boolean {
    const statement = this.sql(
      "UPDATE approvals SET status = ?, answers = ?, scope = ? WHERE id = ? AND status = 'open'",
    );
    return statement.run(status, answers ? JSON.stringify(answers) : null, scope, id).changes > 0;
  }
}
