import type { FrameworkName } from '../frameworks/index.js';
import type { Confidence } from '../policies/routing/catalog.js';
import { Repository } from './repository.js';

/** Where one user's kind of task should run. */
export interface Suggestion {
  user: string;
  pattern: string;
  framework: FrameworkName;
  model: string;
  confidence: Confidence;
}

/** A user's lasting choice, with how things stood when it was made. */
export interface Preference extends Suggestion {
  catalogVersion: string;
  /** The cost snapshot, as JSON. */
  cost: string;
  chosenAt: number;
}

export interface Question extends Suggestion {
  topicId: number;
  /** The task that waits for the answer. */
  messageId: string;
  /** Messages up to this `seq` were there before the question, and are no reply to it. */
  afterSeq: number;
  expiresAt: number;
}

export class Preferences extends Repository<Preference> {
  get(user: string, pattern: string): Preference | undefined {
    return this.sql('SELECT * FROM routePreferences WHERE user = ? AND pattern = ?').get(user, pattern);
  }

  /** Newest first. */
  recent(user: string, limit: number): Preference[] {
    return this.sql('SELECT * FROM routePreferences WHERE user = ? ORDER BY chosenAt DESC LIMIT ?').all(
      user,
      limit,
    );
  }

  save(preference: Preference): void {
    this.sql(
      `REPLACE INTO routePreferences (user, pattern, framework, model, confidence, catalogVersion, cost, chosenAt)
       VALUES (@user, @pattern, @framework, @model, @confidence, @catalogVersion, @cost, @chosenAt)`,
    ).run(preference);
  }

  /** With no pattern, all of the user's. Returns how many there were. */
  forget(user: string, pattern: string | null = null): number {
    return this.sql('DELETE FROM routePreferences WHERE user = ? AND pattern = coalesce(?, pattern)').run(
      user,
      pattern,
    ).changes;
  }
}

export class Questions extends Repository<Question> {
  /** A question is open only for as long as its task waits, so releasing the task is what closes it. */
  open(topicId: number): Question | undefined {
    return this.sql(
      `SELECT routeQuestions.* FROM routeQuestions JOIN messages ON messages.id = messageId
       WHERE routeQuestions.topicId = ? AND kind = 'unrouted' AND endedAt IS NULL`,
    ).get(topicId);
  }

  save(question: Omit<Question, 'afterSeq'>): void {
    this.sql(
      `REPLACE INTO routeQuestions (topicId, messageId, user, pattern, framework, model, confidence, afterSeq, expiresAt)
       VALUES (@topicId, @messageId, @user, @pattern, @framework, @model, @confidence,
         (SELECT max(seq) FROM messages), @expiresAt)`,
    ).run(question);
  }
}
