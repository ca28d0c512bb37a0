import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { Refusal } from '../policies/refusal.js';

/** SQLite's native module is missing where npm skipped install scripts, and stale after a change of Node. */
export function checkSqliteLoads(): void {
  try {
    new Database(':memory:').close();
  } catch {
    const folder = fileURLToPath(new URL('../..', import.meta.url));
    throw new Refusal(
      'not_built',
      `SQLite's native module is not built for Node ${process.version}. Run \`npm rebuild\` in ${folder}, or install coppice again, with install scripts allowed.`,
    );
  }
}
