import type { Exchange } from '../policies/prompts.js';
import { Repository } from './repository.js';

export interface PeerMessage {
  /** The id of the message that carries it to an agent. */
  id: string;
  peer: string;
  thread: string;
  key: string | null;
  mode: 'pipe' | 'interactive';
  /** As the peer wrote it. */
  text: string;
}

export class PeerMessages extends Repository<PeerMessage> {
  add(message: PeerMessage): void {
    this.sql(
      'INSERT INTO peerMessages (id, peer, thread, key, mode, text) VALUES (@id, @peer, @thread, @key, @mode, @text)',
    ).run(message);
  }

  get(peer: string, id: string): PeerMessage | undefined {
    return this.sql('SELECT * FROM peerMessages WHERE peer = ? AND id = ?').get(peer, id);
  }

  withKey(peer: string, key: string): PeerMessage | undefined {
    return this.sql('SELECT * FROM peerMessages WHERE peer = ? AND key = ?').get(peer, key);
  }

  /** Those not yet answered, of every peer. */
  open(): PeerMessage[] {
    return this.sql(
      `SELECT peerMessages.* FROM messages INDEXED BY openMessages CROSS JOIN peerMessages USING (id)
       WHERE endedAt IS NULL`,
    ).all();
  }

  /** The newest, oldest first. */
  history(peer: string, thread: string, limit: number): Exchange[] {
    return this.sql<Exchange>(
      `SELECT peerMessages.text, iif(endedAt IS NULL, NULL, reply) AS reply FROM peerMessages JOIN messages USING (id)
       WHERE peer = ? AND thread = ? ORDER BY peerMessages.rowid DESC LIMIT ?`,
    )
      .all(peer, thread, limit)
      .reverse();
  }
}
