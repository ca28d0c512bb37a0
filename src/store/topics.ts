import type { FrameworkName } from '../frameworks/index.js';
import type { PermissionMode } from '../policies/permissions.js';
import { Repository } from './repository.js';

export interface Topic {
  id: number;
  name: string;
  /** The choice made with `/route`. */
  framework: FrameworkName | null;
  /** Where these four are null, the config decides. */
  model: string | null;
  workspace: string | null;
  permissions: PermissionMode | null;
  profile: string | null;
  /** Each prompt waits for a framework and model to be chosen for it. */
  autoRoute: 0 | 1;
  /** Messages up to this `seq` were cleared, and are no part of the topic's memory. */
  memoryAfter: number;
  /** Goes before the next prompt. */
  reminder: string | null;
  /** Of the messages after `memoryAfter`, up to the `seq` in `summaryThrough`. */
  summary: string | null;
  summaryThrough: number;
}

export class Topics extends Repository<Topic> {
  get(id: number): Topic {
    return this.sql('SELECT * FROM topics WHERE id = ?').get(id) as Topic;
  }

  named(name: string): Topic | undefined {
    return this.sql('SELECT * FROM topics WHERE name = ?').get(name);
  }

  ensure(name: string): Topic {
    return (
      this.named(name) ??
      this.get(Number(this.sql('INSERT INTO topics (name) VALUES (?)').run(name).lastInsertRowid))
    );
  }

  /** Newest first. */
  list(limit: number): Topic[] {
    return this.sql('SELECT * FROM topics ORDER BY id DESC LIMIT ?').all(limit);
  }

  /** Puts the messages up to `seq` out of the topic's memory. */
  forgetThrough(id: number, seq: number): void {
    this.update(id, { memoryAfter: seq, summary: null, summaryThrough: seq });
  }

  update(id: number, changes: Partial<Omit<Topic, 'id' | 'name'>>): void {
    this.sql(`UPDATE topics SET ${this.assignments(changes)} WHERE id = @id`).run({ ...changes, id });
  }
}
