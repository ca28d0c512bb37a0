/** Esc fires no hook in Claude Code. Its status file is what shows that a turn has stopped. */
import { mkdirSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { TurnSign, WatchedTurn } from '../framework.js';
import { parseRow } from '../jsonl.js';

const statusFile = z.object({ status: z.string() });

// `shell` is idle with a command running in the background.
const SIGNS: Record<string, 'quiet' | 'asking'> = { idle: 'quiet', shell: 'quiet', waiting: 'asking' };

export function watchTurn(
  { env, pid }: WatchedTurn,
  onSign: (sign: TurnSign) => void,
  signal: AbortSignal,
): void {
  const folder = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '', '.claude'), 'sessions');
  const name = `${pid}.json`;
  const report = (): void => {
    const status = readStatus(join(folder, name));
    if (status) onSign({ type: SIGNS[status] ?? 'active' });
  };
  mkdirSync(folder, { recursive: true });
  watch(folder, { signal }, (_, file) => file === name && report());
  report();
}

function readStatus(path: string): string | undefined {
  try {
    return parseRow(readFileSync(path, 'utf8'), statusFile)?.status;
  } catch {
    // The CLI removes the file as it exits, which the pane reports.
    return undefined;
  }
}
