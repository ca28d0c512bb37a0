import { randomUUID } from 'node:crypto';
import type { FrameworkName } from '../frameworks/index.js';
import { Repository } from './repository.js';

export type MessageStatus = 'queued' | 'running' | 'answered' | 'interrupted' | 'failed';

export interface Message {
  seq: number;
  id: string;
  topicId: number;
  /** A `command` is answered by coppice. A `cli-command` is typed into the CLI as it is. */
  kind: 'prompt' | 'command' | 'cli-command';
  /** `sender` came through a bridge; the others began in the pane. */
  origin: 'sender' | 'terminal' | 'agent';
  /** The sender's idempotency key, or the hook call that began the turn. */
  key: string | null;
  /** What the sender asked for, for this message alone. */
  framework: FrameworkName | null;
  model: string | null;
  status: MessageStatus;
  /** How far a running message has come. `joined` was received while another turn ran. */
  delivery: 'typed' | 'received' | 'joined' | null;
  sends: number;
  /** How many times the agent died while it had this message. */
  deaths: number;
  stopAsked: 0 | 1;
  /** The CLI's own id for the turn. */
  turn: string | null;
  /** Why the agent, which had this message, stopped before it answered. */
  cutOff: string | null;
  /** The hook call that ended the turn, so that it is not recorded twice. */
  endedBy: string | null;
  /** Something that the sender should know, apart from the reply. */
  notice: string | null;
  errorCode: string | null;
  errorMessage: string | null;
  createdAt: number;
  endedAt: number | null;
  text: string;
  reply: string | null;
}

export type NewMessage = Pick<Message, 'topicId' | 'kind' | 'origin' | 'text'> &
  Partial<Pick<Message, 'key' | 'framework' | 'model' | 'status' | 'delivery' | 'turn'>>;

const DEFAULTS = { key: null, framework: null, model: null, status: 'queued', delivery: null, turn: null };
const OPEN = 'messages INDEXED BY openMessages WHERE endedAt IS NULL';

export class Messages extends Repository<Message> {
  /** Returns the new message's id. Ids start with the time, which keeps their index compact. */
  add(message: NewMessage): string {
    const createdAt = Date.now();
    const id = createdAt.toString(36) + randomUUID().slice(-10);
    this.sql(
      `INSERT INTO messages (id, topicId, kind, origin, key, framework, model, status, delivery, turn, createdAt, text)
       VALUES (@id, @topicId, @kind, @origin, @key, @framework, @model, @status, @delivery, @turn, @createdAt, @text)`,
    ).run({ ...DEFAULTS, ...message, id, createdAt });
    return id;
  }

  /** An ended message never changes. Returns whether this one did. */
  update(id: string, changes: Partial<Omit<Message, 'seq' | 'id' | 'topicId'>>): boolean {
    const statement = this.sql(
      `UPDATE messages SET ${this.assignments(changes)} WHERE id = @id AND endedAt IS NULL`,
    );
    return statement.run({ ...changes, id }).changes > 0;
  }

  get(id: string): Message | undefined {
    return this.sql('SELECT * FROM messages WHERE id = ?').get(id);
  }

  withKey(topicId: number, key: string): Message | undefined {
    return this.sql('SELECT * FROM messages WHERE topicId = ? AND key = ?').get(topicId, key);
  }

  wasEndedBy(hookCall: string): boolean {
    return this.sql('SELECT 1 FROM messages WHERE endedBy = ?').get(hookCall) !== undefined;
  }

  /** At most a sender's message and a turn that began in the pane. */
  running(topicId: number): Message[] {
    return this.sql(`SELECT * FROM ${OPEN} AND topicId = ? AND status = 'running' ORDER BY seq`).all(topicId);
  }

  /** The oldest message that waits for the agent. */
  nextQueued(topicId: number): Message | undefined {
    return this.sql(
      `SELECT * FROM ${OPEN} AND topicId = ? AND status = 'queued' AND kind != 'command' ORDER BY seq LIMIT 1`,
    ).get(topicId);
  }

  /** How many messages the agent has yet to finish. */
  countOpen(topicId: number): number {
    const statement = this.sql<number>(`SELECT count(*) FROM ${OPEN} AND topicId = ? AND kind != 'command'`);
    return statement.pluck().get(topicId) ?? 0;
  }

  topicsWithWork(): number[] {
    return this.sql<number>(`SELECT DISTINCT topicId FROM ${OPEN} AND kind != 'command'`).pluck().all();
  }

  openCommands(): Message[] {
    return this.sql(`SELECT * FROM ${OPEN} AND kind = 'command' ORDER BY seq`).all();
  }

  latest(topicId: number): Message | undefined {
    return this.sql('SELECT * FROM messages WHERE topicId = ? ORDER BY seq DESC LIMIT 1').get(topicId);
  }

  /** The newest ended prompts after `afterSeq`, oldest first. */
  recentTurns(topicId: number, afterSeq: number, limit: number): Message[] {
    return this.sql(
      `SELECT * FROM messages INDEXED BY messagesOfTopic
       WHERE topicId = ? AND seq > ? AND kind = 'prompt' AND endedAt IS NOT NULL ORDER BY seq DESC LIMIT ?`,
    )
      .all(topicId, afterSeq, limit)
      .reverse();
  }

  /** Oldest first. */
  page(topicId: number, afterSeq: number, limit: number): Message[] {
    return this.sql('SELECT * FROM messages WHERE topicId = ? AND seq > ? ORDER BY seq LIMIT ?').all(
      topicId,
      afterSeq,
      limit,
    );
  }
}
