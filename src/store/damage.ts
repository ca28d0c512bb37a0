/** A damaged file is moved aside under a name of its own, and stays there until a person deals with it. */
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';

const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code);

export const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));

/** The disk is full or takes no writes. */
export const isNoRoom = (error: unknown): boolean =>
  /^(SQLITE_(FULL|IOERR|READONLY)|ENOSPC|EDQUOT|EFBIG)/.test(codeOf(error));

/** A database's log goes first, so that no crash can leave it to a new database. SQLite can still pair the two. */
export function setAside(path: string): string {
  const aside = `${path}.damaged-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  for (const suffix of ['-wal', '-shm', '']) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  return aside;
}

export function setAsideUnlessJson(path: string): void {
  try {
    JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    if (error instanceof SyntaxError) setAside(path);
  }
}

export const listDamaged = (folder: string): string[] =>
  readdirSync(folder).filter((name) => /\.damaged-\w+$/.test(name));

export const describeDamage = (folder: string, names: string[]): string =>
  `Found damaged and set aside, in ${folder}: ${names.join(', ')}. A fresh file took the place of each. ` +
  "Salvage what you need (sqlite3's .recover can help), then move or delete them.";
