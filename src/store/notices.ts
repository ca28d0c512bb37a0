import { Repository } from './repository.js';

export interface Notice {
  text: string;
  times: number;
}

/** What the owner has yet to be told. */
export class Notices extends Repository<Notice> {
  add(text: string): void {
    this.sql('INSERT INTO notices VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1').run(text);
  }

  /** Removes them all, and returns them oldest first. */
  take(): Notice[] {
    const notices = this.sql('SELECT * FROM notices ORDER BY rowid').all();
    if (notices.length > 0) this.sql('DELETE FROM notices').run();
    return notices;
  }
}
