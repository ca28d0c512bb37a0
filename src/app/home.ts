/** Where coppice keeps its config and state, and how a client finds the daemon. Kept light for the CLI's sake. */
import { chmodSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../policies/refusal.js';
import { absolutePath } from '../terminal/paths.js';

export interface DaemonAddress {
  url: string;
  token: string;
  pid: number;
}

export const findHome = (): string => absolutePath(process.cwd(), process.env.COPPICE_HOME || '~/.coppice');

export function makeHome(home: string): void {
  try {
    mkdirSync(home, { recursive: true });
    chmodSync(home, 0o700);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Refusal(
      'bad_home',
      `${home} cannot be coppice's home (${code}). Set COPPICE_HOME to a folder of your own.`,
    );
  }
}

export const addressFile = (home: string): string => join(home, 'daemon.json');

/** Readers see the whole file or none. */
export function writeWhole(file: string, data: unknown): void {
  writeFileSync(`${file}.new`, `${JSON.stringify(data, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

/** Undefined unless the daemon that wrote it still runs: its port may have gone to a stranger. */
export function readAddress(home: string): DaemonAddress | undefined {
  try {
    const address = JSON.parse(readFileSync(addressFile(home), 'utf8')) as DaemonAddress;
    return isRunning(address.pid) ? address : undefined;
  } catch {
    return undefined;
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
