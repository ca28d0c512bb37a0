import type { Message } from './messages.js';
import { Repository } from './repository.js';
import type { Topic } from './topics.js';

export type TurnTime = Pick<Message, 'id' | 'status' | 'createdAt'> & { endedAt: number };

/** The newest of what other repositories write, a page at a time. It only reads. */
export class Activity extends Repository<Topic> {
  /** Newest first. */
  topics(limit: number, beforeId: number = Number.MAX_SAFE_INTEGER): Topic[] {
    return this.sql('SELECT * FROM topics WHERE id < ? ORDER BY id DESC LIMIT ?').all(beforeId, limit);
  }

  /** The `seq` after which a topic has `count` messages, or 0 if it has no more than that. */
  seqBeforeLast(topic: string, count: number): number {
    const statement = this.sql<number>(
      `SELECT seq FROM messages WHERE topicId = (SELECT id FROM topics WHERE name = ?)
       ORDER BY seq DESC LIMIT 1 OFFSET ?`,
    );
    return statement.pluck().get(topic, count) ?? 0;
  }

  /** The ended prompts among the newest `count` messages, oldest first. */
  turnTimes(count: number): TurnTime[] {
    return this.sql<TurnTime>(
      `SELECT id, status, createdAt, endedAt FROM messages
       WHERE seq > (SELECT max(seq) FROM messages) - ? AND kind = 'prompt' AND endedAt IS NOT NULL ORDER BY seq`,
    ).all(count);
  }
}
