import { Repository } from './repository.js';

/** The node name under which the daemon holds the topics that it runs itself. */
export const DAEMON_NODE = 'daemon';

/** A node's right to run a topic. The daemon has one for each placed topic, and a worker a copy of its own. */
export interface Lease {
  topicId: number;
  node: string;
  /** The node's own lease in NATS. When that ends, so does this. */
  epoch: string;
  /** The fencing token: it grows with each grant, and a reply under an older one is refused. */
  token: number;
  /** Names the topic's stay on this node. What the node kept from another is out of date. */
  tenure: string;
  /** The last message that the node may have had. */
  handed: string | null;
}

export class Leases extends Repository<Lease> {
  get(topicId: number): Lease | undefined {
    return this.sql('SELECT * FROM leases WHERE topicId = ?').get(topicId);
  }

  nodes(): string[] {
    return this.sql<string>('SELECT DISTINCT node FROM leases').pluck().all();
  }

  save(lease: Lease): void {
    this.sql(
      `REPLACE INTO leases (topicId, node, epoch, token, tenure, handed)
       VALUES (@topicId, @node, @epoch, @token, @tenure, @handed)`,
    ).run(lease);
  }
}

/** A worker's ended messages that NATS has yet to store. */
export class Unreported extends Repository<string> {
  /** From now on each message is noted in the very commit that ends it. */
  noteEnds(): void {
    this.sql(
      `CREATE TEMP TRIGGER IF NOT EXISTS noteEnds AFTER UPDATE OF endedAt ON main.messages
       BEGIN INSERT OR IGNORE INTO unreported VALUES (new.id); END`,
    ).run();
  }

  add(messageId: string): void {
    this.sql('INSERT OR IGNORE INTO unreported VALUES (?)').run(messageId);
  }

  oldest(): string | undefined {
    return this.sql('SELECT messageId FROM unreported ORDER BY rowid LIMIT 1').pluck().get();
  }

  remove(messageId: string): void {
    this.sql('DELETE FROM unreported WHERE messageId = ?').run(messageId);
  }
}
