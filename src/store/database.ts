/** Opens the SQLite file so that a commit is on disk, and brings its format up to date. */
import Database from 'better-sqlite3';
import { Refusal } from '../policies/refusal.js';
import { MIGRATIONS } from './migrations/index.js';

export type Connection = Database.Database;

export function openDatabase(path: string, migrations: string[] = MIGRATIONS): Connection {
  const db = new Database(path);
  try {
    const format = db.pragma('user_version', { simple: true }) as number;
    if (format > migrations.length) {
      throw new Refusal(
        'newer_store',
        `${path} is in format ${format}, and this coppice reads up to ${migrations.length}. Upgrade coppice.`,
      );
    }
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    for (const [index, migration] of migrations.entries()) {
      if (index < format) continue;
      db.transaction(() => db.exec(migration).pragma(`user_version = ${index + 1}`))();
    }
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
