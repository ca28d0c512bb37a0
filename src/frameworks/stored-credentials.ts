/** Tokens and keys that coppice keeps, by framework, in one file that only its owner can read. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { Refusal } from '../policies/refusal.js';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from './index.js';
import { parseRow } from './jsonl.js';

const stored = z.partialRecord(z.enum(FRAMEWORK_NAMES), z.record(z.string(), z.string()));

export const credentialsFile = (home: string): string => join(home, 'credentials.json');

export function readCredentials(home: string): z.infer<typeof stored> {
  const file = credentialsFile(home);
  if (!existsSync(file)) return {};
  if (statSync(file).mode & 0o077)
    throw new Refusal('bad_credentials', `${file} is open to other users. Run \`chmod 600\` on it.`);
  const credentials = parseRow(readFileSync(file, 'utf8'), stored);
  if (!credentials)
    throw new Refusal('bad_credentials', `${file} is damaged. Remove it, and store them again.`);
  return credentials;
}

/** Refuses what cannot be a credential of this framework. No refusal quotes the name, which may be a misplaced key. */
export function checkCredential(framework: FrameworkName, variable: string, value: string): void {
  const refuse = (fault: string): Refusal => new Refusal('bad_credential', fault);
  if (!/^[A-Z][A-Z\d_]*_(KEY|TOKEN)$/.test(variable))
    throw refuse("A credential's variable is in capitals, and ends in _KEY or _TOKEN.");
  if (!/^[!-~]{8,8192}$/.test(value))
    throw refuse('A credential is one word of 8 to 8,192 printable characters, given on standard input.');
  const owner = FRAMEWORK_NAMES.find(
    (other) => other !== framework && frameworks[other].ownsCredential(variable, value),
  );
  if (owner) throw refuse(`That is a credential of ${owner}, and is not given to ${framework}.`);
}
