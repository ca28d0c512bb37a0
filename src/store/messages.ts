import { randomUUID } from 'node:crypto';
import type { FrameworkName } from '../frameworks/index.js';
import { Repository } from './repository.js';

export type MessageStatus = 'queued' | 'running' | 'answered' | 'interrupted' | 'failed';

export interface Message {
  seq: number;
  id: string;
  topicId: number;
  /**
   * A `command` is answered by coppice, and a `cli-command` is typed into the CLI as it is. An `unrouted` message
   * holds up its queue until it is made a `prompt`. A `notice` is coppice's own word, and is born ended.
   * An `undone` one is a prompt that was rolled back.
   */
  kind: 'prompt' | 'command' | 'cli-command' | 'unrouted' | 'notice' | 'undone';
  /** `sender` came through a bridge; `terminal` and `agent` began in the pane. */
  origin: 'sender' | 'terminal' | 'agent' | 'coppice';
  /** Who sent it, as its bridge names them. */
  user: string | null;
  /** The sender's idempotency key, or the hook call that began the turn. */
  key: string | null;
  /** What the sender asked for, for this message alone. */
  framework: FrameworkName | null;
  model: string | null;
  status: MessageStatus;
  /** How far a running message has come. `joined` was received while another turn ran. */
  delivery: 'typed' | 'received' | 'joined' | 'replied' | null;
  sends: number;
  /** How many times the agent died while it had this message. */
  deaths: number;
  /** The turn is to be interrupted, and then either ended or taken up again. */
  stopAsked: 'end' | 'resume' | null;
  /** What to tell the agent about a reply that a check sent back. */
  followUp: string | null;
  /** The ids of the checks that have sent it back, with spaces between. */
  sentBackBy: string;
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
  Partial<Pick<Message, 'id' | 'key' | 'user' | 'framework' | 'model' | 'status' | 'delivery' | 'turn'>>;

const FOR_AGENT = "kind IN ('prompt', 'cli-command')";
const OPEN = 'messages INDEXED BY openMessages WHERE endedAt IS NULL';

export class Messages extends Repository<Message> {
  /** Returns the new message's id. Ids start with the time, which keeps their index compact. */
  add(message: NewMessage): string {
    const {
      topicId,
      kind,
      origin,
      text,
      key,
      user,
      framework,
      model,
      status = 'queued',
      delivery,
      turn,
    } = message;
    const createdAt = Date.now();
    const id = message.id ?? createdAt.toString(36) + randomUUID().slice(-10);
    // Bound by position, which takes half the time of binding by name.
    this.sql(
      `INSERT INTO messages (id, topicId, kind, origin, key, user, framework, model, status, delivery, turn, createdAt, text)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ).run(id, topicId, kind, origin, key, user, framework, model, status, delivery, turn, createdAt, text);
    return id;
  }

  /** An ended message's outcome never changes. Returns whether this one did. */
  update(id: string, changes: Partial<Omit<Message, 'seq' | 'id' | 'topicId'>>): boolean {
    const statement = this.sql(
      `UPDATE messages SET ${this.assignments(changes)} WHERE id = @id AND endedAt IS NULL`,
    );
    return statement.run({ ...changes, id }).changes > 0;
  }

  /** Puts the ended turns from `seq` on out of the topic's memory. They stay in its list of messages. */
  undoFrom(topicId: number, seq: number): void {
    this.sql(
      `UPDATE messages SET kind = 'undone'
       WHERE topicId = ? AND seq >= ? AND kind = 'prompt' AND endedAt IS NOT NULL`,
    ).run(topicId, seq);
  }

  remove(id: string): void {
    this.sql('DELETE FROM messages WHERE id = ?').run(id);
  }

  removeAll(topicId: number): void {
    this.sql('DELETE FROM messages WHERE topicId = ?').run(topicId);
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

  oldestWaiting(topicId: number): Message | undefined {
    return this.sql(
      `SELECT * FROM ${OPEN} AND topicId = ? AND status = 'queued' AND kind != 'command' ORDER BY seq LIMIT 1`,
    ).get(topicId);
  }

  /** The message that the agent is to have next. */
  nextQueued(topicId: number): Message | undefined {
    const next = this.oldestWaiting(topicId);
    return next?.kind === 'unrouted' ? undefined : next;
  }

  /** How many messages the agent has yet to finish. */
  countOpen(topicId: number): number {
    const statement = this.sql<number>(`SELECT count(*) FROM ${OPEN} AND topicId = ? AND ${FOR_AGENT}`);
    return statement.pluck().get(topicId) ?? 0;
  }

  topicsWithWork(): number[] {
    return this.sql<number>(`SELECT DISTINCT topicId FROM ${OPEN} AND ${FOR_AGENT}`).pluck().all();
  }

  /** Of every topic, oldest first. */
  openOfKind(kind: Message['kind']): Message[] {
    return this.sql(`SELECT * FROM ${OPEN} AND kind = ? ORDER BY seq`).all(kind);
  }

  /** The newest message that a sender meant for the agent, or that changed where it runs. */
  lastPlaced(topicId: number): Message | undefined {
    return this.sql(
      `SELECT * FROM messages INDEXED BY messagesOfTopic WHERE topicId = ? AND origin = 'sender'
       AND (kind = 'prompt' OR (kind = 'command' AND (text LIKE '%/route %' OR text LIKE '%/model %')
         AND NOT (SELECT autoRoute FROM topics WHERE id = topicId))) ORDER BY seq DESC LIMIT 1`,
    ).get(topicId);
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
