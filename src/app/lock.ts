/** One lifeline and one daemon per home. These are SQLite's file locks, which the kernel drops with their holder. */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Refusal } from '../policies/refusal.js';
import { isDamage, setAside } from '../store/damage.js';
import { makeHome, readAddress } from './home.js';
import { checkSqliteLoads } from './sqlite-addon.js';

type Unlock = () => void;

const pidFile = (home: string): string => join(home, 'lifeline.pid');

/** For whoever opens the store. It waits for a daemon that has lost its lifeline and is stopping. */
export function lockHome(home: string): Unlock {
  makeHome(home);
  return tryLock(home, 'lock', 5000) ?? refuse(home);
}

/** Held between daemons too, so that no second `start` slips in during a restart. */
export function lockLifeline(home: string): Unlock {
  checkSqliteLoads();
  makeHome(home);
  const unlock = tryLock(home, 'lifeline.lock', 500) ?? refuse(home, lifelinePid(home));
  writeFileSync(pidFile(home), String(process.pid));
  return () => {
    rmSync(pidFile(home), { force: true });
    unlock();
  };
}

/** The pid is believed only while the lock is held: otherwise it may have gone to a stranger. */
export function lifelinePid(home: string): number | undefined {
  try {
    const pid = Number(readFileSync(pidFile(home), 'utf8'));
    const unlock = tryLock(home, 'lifeline.lock', 0);
    unlock?.();
    return !unlock && pid > 0 ? pid : undefined;
  } catch {
    return undefined;
  }
}

function tryLock(home: string, name: string, timeout: number): Unlock | undefined {
  const lock = new Database(join(home, name), { timeout });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => lock.close();
  } catch (error) {
    lock.close();
    if (isDamage(error)) {
      setAside(lock.name);
      return tryLock(home, name, timeout);
    }
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    return undefined;
  }
}

function refuse(home: string, lifeline?: number): never {
  const pid = readAddress(home)?.pid ?? lifeline;
  const holder = `Another coppice daemon${pid ? ` (pid ${pid})` : ''} is already running on ${home}.`;
  throw new Refusal(
    'already_running',
    `${holder} Stop it with \`coppice stop\`, or set another COPPICE_HOME.`,
  );
}
