/**
 * Opens the SQLite file so that a commit is on disk, and brings its format up to date. The file is never scanned:
 * damage and a full disk are noticed by the statement that meets them, whoever runs it.
 */
import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Refusal } from '../policies/refusal.js';
import { isDamage, isNoRoom, setAside } from './damage.js';
import { MIGRATIONS } from './migrations/index.js';

/** Enough for the largest message. */
const ROOM_BYTES = 2 * 1024 * 1024;

export const storeFile = (home: string): string => join(home, 'coppice.db');

export class Connection extends Database {
  /** Each is emitted before the statement throws. */
  readonly faults = new EventEmitter<{ damage: [Error]; full: [Error]; room: [] }>().setMaxListeners(0);
  /** The failed write, until `probe` has succeeded. */
  lackOfRoom: Error | undefined;

  constructor(path: string) {
    super(path);
    const prepare = this.#watched(this.prepare.bind(this)) as Connection['prepare'];
    this.prepare = ((source: string) => {
      const statement = prepare(source);
      for (const method of ['run', 'get', 'all'] as const)
        statement[method] = this.#watched(statement[method].bind(statement)) as never;
      return statement;
    }) as Connection['prepare'];
    // A commit is not made through `prepare`.
    const transaction = this.transaction.bind(this);
    this.transaction = (work) => {
      const run = transaction(work);
      const { deferred, immediate, exclusive } = run;
      return Object.assign(this.#watched(run), {
        default: run,
        deferred,
        immediate,
        exclusive,
      }) as typeof run;
    };
  }

  /** Throws unless there is room to write. A small write could fit in the slack of a disk that is still full. */
  probe(): void {
    this.pragma('wal_checkpoint(PASSIVE)');
    this.exec(
      `DROP TABLE IF EXISTS probe; CREATE TABLE probe AS SELECT zeroblob(${ROOM_BYTES}); DROP TABLE probe`,
    );
    this.lackOfRoom = undefined;
    this.faults.emit('room');
  }

  #watched<Args extends unknown[], Result>(work: (...args: Args) => Result): (...args: Args) => Result {
    return (...args) => {
      try {
        return work(...args);
      } catch (error) {
        if (isDamage(error)) this.faults.emit('damage', error as Error);
        if (isNoRoom(error) && !this.lackOfRoom) {
          this.lackOfRoom = error as Error;
          this.faults.emit('full', this.lackOfRoom);
        }
        throw error;
      }
    };
  }
}

/** A file that proves damaged is set aside, and a fresh one made. */
export function openDatabase(path: string, migrations: string[] = MIGRATIONS): Connection {
  // SQLite would delete the log of an emptied file.
  if (sizeOf(path) === 0 && sizeOf(`${path}-wal`) > 0) setAside(path);
  const db = new Connection(path);
  try {
    upgrade(db, migrations);
    return db;
  } catch (error) {
    // Moved before it is closed, because closing would write its log into it.
    if (isDamage(error)) setAside(path);
    db.close();
    if (!isDamage(error)) throw error;
    return openDatabase(path, migrations);
  }
}

export function formatOf(db: Database.Database, migrations: string[] = MIGRATIONS): number {
  const format = db.pragma('user_version', { simple: true }) as number;
  if (format <= migrations.length) return format;
  throw new Refusal(
    'newer_store',
    `${db.name} is in format ${format}, and this coppice reads up to ${migrations.length}. Upgrade coppice.`,
  );
}

function upgrade(db: Connection, migrations: string[]): void {
  const format = formatOf(db, migrations);
  db.pragma('journal_mode = WAL');
  db.pragma('synchronous = FULL');
  // On macOS a plain fsync leaves the write in the drive's cache. Other systems ignore this.
  db.pragma('fullfsync = ON');
  for (const [index, migration] of migrations.entries()) {
    if (index < format) continue;
    db.transaction(() => db.exec(migration).pragma(`user_version = ${index + 1}`))();
  }
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
