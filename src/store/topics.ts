import type { FrameworkName } from '../frameworks/index.js';
import { Repository } from './repository.js';

export interface Topic {
  id: number;
  name: string;
  /** The choice made with `/route`. */
  framework: FrameworkName | null;
  /** Messages up to this `seq` were cleared, and are no part of the topic's memory. */
  memoryAfter: number;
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

  update(id: number, changes: Partial<Omit<Topic, 'id' | 'name'>>): void {
    this.sql(`UPDATE topics SET ${this.assignments(changes)} WHERE id = @id`).run({ ...changes, id });
  }
}
