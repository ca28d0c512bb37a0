/** A REPL tells of usage windows only through its status line. Ours saves what it is given, then runs the user's. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { HOOK_VARIABLE } from '../../terminal/spool.js';
import type { Installation } from '../framework.js';
import { parseRow } from '../jsonl.js';

export const STATUS_FILE = 'status.json';

const settings = z.object({ statusLine: z.looseObject({ command: z.string() }) });

export async function statusLineFor({ env }: Installation, workspace: string): Promise<object> {
  const byPrecedence = [
    join(workspace, '.claude/settings.local.json'),
    join(workspace, '.claude/settings.json'),
    join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '', '.claude'), 'settings.json'),
  ];
  const texts = await Promise.all(byPrecedence.map((file) => readFile(file, 'utf8').catch(() => '')));
  const own = texts.map((text) => parseRow(text, settings)?.statusLine).find(Boolean);
  const file = `"\${${HOOK_VARIABLE}%/*}/${STATUS_FILE}"`;
  return {
    ...own,
    type: 'command',
    command: own ? `cat >${file}; exec <${file}\n${own.command}` : `exec cat >${file}`,
  };
}
