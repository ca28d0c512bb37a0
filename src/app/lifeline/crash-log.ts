/** The last few deaths of the daemon, each with the end of its log. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setAsideUnlessJson } from '../../store/damage.js';
import { writeWhole } from '../home.js';

export interface Crash {
  at: string;
  cause: string;
  log: string;
}

const KEPT = 20;

export const crashFile = (home: string): string => join(home, 'crashes.json');

/** Oldest first. */
export function readCrashes(home: string): Crash[] {
  try {
    return [...JSON.parse(readFileSync(crashFile(home), 'utf8'))].filter((crash) => crash?.cause);
  } catch {
    return [];
  }
}

export function recordCrash(home: string, crash: Crash): void {
  try {
    setAsideUnlessJson(crashFile(home));
    writeWhole(crashFile(home), [...readCrashes(home), crash].slice(-KEPT));
  } catch {
    // A full disk must not stop the restart, and the crash is on stderr too.
  }
}
