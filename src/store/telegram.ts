/** What the Telegram bridge must remember: updates in, posts out, and which chat is which topic. */
import type { Formatted } from '../policies/rich-text.js';
import type { Budget } from '../policies/send-budget.js';
import type { Connection } from './database.js';
import { Repository } from './repository.js';

/** A chat, or one topic of a chat. `threadId` is 0 where there is none. */
export interface Place {
  chatId: number;
  threadId: number;
}

export interface Link extends Place {
  topicId: number;
  /** What is said in a place goes to its `claimed` topic, or else to its `own`. `notices` only carries output. */
  role: 'own' | 'claimed' | 'notices';
  /** Why Telegram takes no more posts there. */
  gone: string | null;
  /** The kind of outage that the chat was last told of, until it is told of the healing. */
  outage: string | null;
}

export class Links extends Repository<Link> {
  of(topicId: number): Link | undefined {
    return this.sql('SELECT * FROM telegramLinks WHERE topicId = ?').get(topicId);
  }

  /** The link that takes what is said there. */
  at({ chatId, threadId }: Place): Link | undefined {
    return this.sql(
      `SELECT * FROM telegramLinks WHERE chatId = ? AND threadId = ? AND role != 'notices'
       ORDER BY role = 'own', topicId LIMIT 1`,
    ).get(chatId, threadId);
  }

  all(): Link[] {
    return this.sql('SELECT * FROM telegramLinks').all();
  }

  set(topicId: number, { chatId, threadId }: Place, role: Link['role']): void {
    this.sql('REPLACE INTO telegramLinks (topicId, chatId, threadId, role) VALUES (?, ?, ?, ?)').run(
      topicId,
      chatId,
      threadId,
      role,
    );
  }

  remove(topicId: number): void {
    this.sql('DELETE FROM telegramLinks WHERE topicId = ?').run(topicId);
  }

  setOutage(topicId: number, outage: string | null): void {
    this.sql('UPDATE telegramLinks SET outage = ? WHERE topicId = ?').run(outage, topicId);
  }

  /** Returns the links that this changed. */
  setGone({ chatId, threadId }: Place, gone: string | null): Link[] {
    return this.sql(
      `UPDATE telegramLinks SET gone = @gone
       WHERE chatId = @chatId AND threadId = @threadId AND gone IS NOT @gone RETURNING *`,
    ).all({ chatId, threadId, gone });
  }

  move(from: number, to: number): Link[] {
    return this.sql('UPDATE telegramLinks SET chatId = ? WHERE chatId = ? RETURNING *').all(to, from);
  }
}

export interface StoredUpdate {
  seq: number;
  receivedAt: number;
  body: string;
}

/** A handled update keeps only its id, by which a redelivery is known. */
class Updates extends Repository<StoredUpdate> {
  /** Undefined if it was known already. */
  add(botId: number, updateId: number, receivedAt: number, body: string | null): StoredUpdate | undefined {
    return this.sql(
      'INSERT OR IGNORE INTO telegramUpdates (botId, updateId, receivedAt, body) VALUES (?, ?, ?, ?) RETURNING *',
    ).get(botId, updateId, receivedAt, body);
  }

  unhandled(): StoredUpdate[] {
    return this.sql('SELECT * FROM telegramUpdates WHERE body IS NOT NULL ORDER BY seq').all();
  }

  markHandled(seq: number): void {
    this.sql('UPDATE telegramUpdates SET body = NULL WHERE seq = ?').run(seq);
  }

  forgetBefore(time: number): void {
    this.sql('DELETE FROM telegramUpdates WHERE receivedAt < ? AND body IS NULL').run(time);
  }
}

export interface Button {
  text: string;
  callback_data: string;
}

export type Content =
  | ({ type: 'text'; buttons?: Button[][] } & Formatted)
  | ({ type: 'edit'; messageId: number } & Formatted)
  | { type: 'delete'; messageId: number }
  | { type: 'document'; name: string; text: string }
  | { type: 'attachment'; path: string; workspace: string };

/** The order in which a chat's allowance is spent. */
export const RANKS = { approval: 0, answer: 1, aside: 2 } as const;

export interface Post extends Place {
  seq: number;
  /** Names the post, so that it can be withdrawn, or the card that it becomes. */
  ref: string | null;
  /** How many sends of it may have arrived. */
  sends: number;
  content: Content;
}

type Row = Omit<Post, 'content'> & { content: string };

class Outbox extends Repository<Row> {
  /** The ids of the messages that have ended in linked topics since the last call, in that order. */
  takeDue(): string[] {
    const ids = this.sql<string>('SELECT messageId FROM telegramDue ORDER BY seq').pluck().all();
    if (ids.length > 0) this.sql('DELETE FROM telegramDue').run();
    return ids;
  }

  add({ chatId, threadId }: Place, content: Content, rank: keyof typeof RANKS, ref: string | null): void {
    this.sql('INSERT INTO telegramOutbox (chatId, threadId, rank, ref, content) VALUES (?, ?, ?, ?, ?)').run(
      chatId,
      threadId,
      RANKS[rank],
      ref,
      JSON.stringify(content),
    );
  }

  /** Those that have posts waiting, the longest-waiting first. */
  chats(): number[] {
    return this.sql<number>('SELECT chatId FROM telegramOutbox GROUP BY chatId ORDER BY min(seq)')
      .pluck()
      .all();
  }

  count(): number {
    return this.sql<number>('SELECT count(*) FROM telegramOutbox').pluck().get() ?? 0;
  }

  /** The `seq` of the post whose turn it is, in a chat that has one. */
  nextOf(chatId: number): number {
    const statement = this.sql('SELECT seq FROM telegramOutbox WHERE chatId = ? ORDER BY rank, seq LIMIT 1');
    return statement.get(chatId)?.seq as number;
  }

  get(seq: number): Post {
    const row = this.sql('SELECT * FROM telegramOutbox WHERE seq = ?').get(seq) as Row;
    return { ...row, content: JSON.parse(row.content) };
  }

  setSends(seq: number, sends: number): void {
    this.sql('UPDATE telegramOutbox SET sends = ? WHERE seq = ?').run(sends, seq);
  }

  rewrite(seq: number, content: Content): void {
    this.sql('UPDATE telegramOutbox SET content = ? WHERE seq = ?').run(JSON.stringify(content), seq);
  }

  remove(seq: number): void {
    this.sql('DELETE FROM telegramOutbox WHERE seq = ?').run(seq);
  }

  holds(ref: string): boolean {
    return this.sql('SELECT 1 FROM telegramOutbox WHERE ref = ?').get(ref) !== undefined;
  }

  withdraw(ref: string): void {
    this.sql('DELETE FROM telegramOutbox WHERE ref = ?').run(ref);
  }

  clear({ chatId, threadId }: Place): void {
    this.sql('DELETE FROM telegramOutbox WHERE chatId = ? AND threadId = ?').run(chatId, threadId);
  }

  /** Message ids do not carry over to the new chat, so edits and deletions stay behind. */
  move(from: number, to: number): void {
    this.sql("DELETE FROM telegramOutbox WHERE chatId = ? AND content ->> 'messageId' IS NOT NULL").run(from);
    this.sql('UPDATE telegramOutbox SET chatId = ? WHERE chatId = ?').run(to, from);
  }
}

/** A message of ours with buttons, kept until what it is about is over. */
export interface Card {
  ref: string;
  kind: 'approval' | 'progress';
  /** The id of the approval, or of the message whose turn it follows. */
  about: string;
  chatId: number;
  /** Null until it has been sent. */
  messageId: number | null;
  /** Its `Formatted` text, as JSON. */
  shown: string | null;
  /** To one of several questions, while the others are open. */
  answer: string | null;
}

class Cards extends Repository<Card> {
  add(card: Omit<Card, 'answer'>): void {
    this.sql(
      `REPLACE INTO telegramCards (ref, kind, about, chatId, messageId, shown)
       VALUES (@ref, @kind, @about, @chatId, @messageId, @shown)`,
    ).run(card);
  }

  get(ref: string): Card | undefined {
    return this.sql('SELECT * FROM telegramCards WHERE ref = ?').get(ref);
  }

  ofKind(kind: Card['kind']): Card[] {
    return this.sql('SELECT * FROM telegramCards WHERE kind = ? ORDER BY rowid').all(kind);
  }

  update(ref: string, changes: Partial<Pick<Card, 'messageId' | 'answer'>>): void {
    this.sql(`UPDATE telegramCards SET ${this.assignments(changes)} WHERE ref = @ref`).run({
      ...changes,
      ref,
    });
  }

  remove(ref: string): void {
    this.sql('DELETE FROM telegramCards WHERE ref = ?').run(ref);
  }

  /** What was sent in the old chat is forgotten, and so is asked again in the new one. */
  move(from: number, to: number): void {
    this.sql('DELETE FROM telegramCards WHERE chatId = ? AND messageId IS NOT NULL').run(from);
    this.sql('UPDATE telegramCards SET chatId = ? WHERE chatId = ?').run(to, from);
  }
}

class Budgets extends Repository<{ pausedUntil: number; sentAt: string }> {
  of(chatId: number): Budget {
    const row = this.sql('SELECT * FROM telegramBudgets WHERE chatId = ?').get(chatId);
    return { pausedUntil: row?.pausedUntil ?? 0, sentAt: JSON.parse(row?.sentAt ?? '[]') };
  }

  update(chatId: number, changes: Partial<Budget>): void {
    const { pausedUntil, sentAt } = { ...this.of(chatId), ...changes };
    this.sql('REPLACE INTO telegramBudgets VALUES (?, ?, ?)').run(
      chatId,
      pausedUntil,
      JSON.stringify(sentAt),
    );
  }
}

export class TelegramStore {
  readonly links: Links;
  readonly updates: Updates;
  readonly outbox: Outbox;
  readonly cards: Cards;
  readonly budgets: Budgets;

  constructor(db: Connection) {
    this.links = new Links(db);
    this.updates = new Updates(db);
    this.outbox = new Outbox(db);
    this.cards = new Cards(db);
    this.budgets = new Budgets(db);
  }
}
