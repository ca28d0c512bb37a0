import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseRow } from '../jsonl.js';

const authFile = z.object({ auth_mode: z.string().nullish(), OPENAI_API_KEY: z.string().nullish() });

/** A login that is kept in a keyring leaves no file, and is not seen here. */
export function usesApiKey(env: Record<string, string>): boolean {
  if (env.CODEX_API_KEY || env.OPENAI_API_KEY) return true;
  const file = join(env.CODEX_HOME ?? join(env.HOME ?? '', '.codex'), 'auth.json');
  const auth = existsSync(file) ? parseRow(readFileSync(file, 'utf8'), authFile) : undefined;
  return auth?.auth_mode ? auth.auth_mode === 'apikey' : Boolean(auth?.OPENAI_API_KEY);
}
