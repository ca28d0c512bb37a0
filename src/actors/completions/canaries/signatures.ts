/** The ready-prompt signatures that canaries have proved, kept in the home. One that cannot be read is ignored. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseRow } from '../../../frameworks/jsonl.js';
import { learnedSignatures, type Signature } from '../../../frameworks/screens.js';

const mark = z.string().regex(/^\S/);
const saved = z.record(z.string(), z.object({ marker: mark, rule: mark.nullable() }));

const fileIn = (home: string): string => join(home, 'signatures.json');

export function loadSignatures(home: string): void {
  const found = existsSync(fileIn(home)) ? parseRow(readFileSync(fileIn(home), 'utf8'), saved) : undefined;
  for (const [program, signature] of Object.entries(found ?? {})) learnedSignatures.set(program, signature);
}

export function saveSignature(home: string, program: string, signature: Signature): void {
  learnedSignatures.set(program, signature);
  writeFileSync(fileIn(home), JSON.stringify(Object.fromEntries(learnedSignatures)), { mode: 0o600 });
}
