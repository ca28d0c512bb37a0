/** SQLite is the truth: whatever must outlive the daemon is committed here before anyone is told of it. */
import { Approvals } from './approvals.js';
import type { Connection } from './database.js';
import { Messages } from './messages.js';
import { Sessions } from './sessions.js';
import { Topics } from './topics.js';

export class Store {
  readonly topics: Topics;
  readonly messages: Messages;
  readonly sessions: Sessions;
  readonly approvals: Approvals;
  readonly transaction: <Result>(work: () => Result) => Result;

  /** A feature whose tables nothing else reads builds its own repository on `db`. */
  constructor(readonly db: Connection) {
    this.topics = new Topics(db);
    this.messages = new Messages(db);
    this.sessions = new Sessions(db);
    this.approvals = new Approvals(db);
    this.transaction = db.transaction((work: () => unknown) => work()) as Store['transaction'];
  }

  /**
   * A transaction that does not wait for the disk. It survives any death of the process, and a power cut may undo
   * it, so it is for bookkeeping whose loss does no harm.
   */
  lightly<Result>(work: () => Result): Result {
    if (this.db.inTransaction) return work();
    this.db.exec('PRAGMA synchronous = NORMAL');
    try {
      return this.transaction(work);
    } finally {
      this.db.exec('PRAGMA synchronous = FULL');
    }
  }
}
