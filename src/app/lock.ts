import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Refusal } from '../policies/refusal.js';
import { readAddress } from './home.js';

/**
 * Holds the home for this process, until the returned function is called. It is SQLite's file lock, which the
 * kernel lets go of however the process ends, so none is ever stale.
 */
export function lockHome(home: string): () => void {
  const lock = new Database(join(home, 'lock'), { timeout: 300 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    const pid = readAddress(home)?.pid;
    const holder = `Another coppice daemon${pid ? ` (pid ${pid})` : ''} is already running on ${home}.`;
    throw new Refusal(
      'already_running',
      `${holder} Stop it with \`coppice stop\`, or set another COPPICE_HOME.`,
    );
  }
  return () => lock.close();
}
