/** Claude Code's REPL as a pool slot: how it is launched, and how a prompt gets through a terminal unchanged. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hookCommand } from '../../terminal/spool.js';
import type { Installation } from '../framework.js';
import { BARE_ARGS, bareEnv } from './bare.js';
import { escapeInput } from './input.js';
import { readStatusLine } from './usage.js';

async function prepare(
  cli: Installation,
  dir: string,
  model: string | undefined,
): Promise<{ args: string[]; env: Record<string, string> }> {
  const tell = { type: 'command', command: hookCommand('tell') };
  const told = [{ hooks: [tell] }];
  const settings = {
    // Each hook costs a caller time, so there is none before the answer.
    hooks: { SessionStart: told, Stop: told, StopFailure: told },
    statusLine: tell,
    // A second bar to `@path`, beside the variable that turns it off.
    permissions: { deny: ['Read(//**)'] },
    prefersReducedMotion: true,
    promptSuggestionEnabled: false,
    spinnerTipsEnabled: false,
  };
  const file = join(dir, 'settings.json');
  await writeFile(file, JSON.stringify(settings), { mode: 0o600 });
  return {
    args: [...BARE_ARGS, '--settings', file, ...(model ? [`--model=${model}`] : [])],
    env: bareEnv(cli),
  };
}

const escapeUnits = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The CLI rewrites what looks like its own wrapper around a paste. */
const PASTE_TAG = /<(?=\/?pasted_content)/gi;

/** A slot cannot read a file, so text that the terminal or the CLI would alter goes as a JSON string. */
function encode(prompt: string): string {
  // A slot includes no files, so `@` needs no escape.
  const plain = prompt.replaceAll('@', 'a');
  const hasControls = /[^\P{Cc}\n]|[\u2028\u2029]/u.test(prompt);
  if (prompt.isWellFormed() && !hasControls && !prompt.match(PASTE_TAG) && escapeInput(plain) === plain)
    return prompt;
  const altered = prompt === prompt.normalize('NFC') ? /[\p{C}\p{DI}\u2028\u2029]/gu : /[^ -~]/gu;
  const json = JSON.stringify(prompt)
    .replace(altered, escapeUnits)
    .replace(PASTE_TAG, escapeUnits)
    .replace(/\.(?=png|jpe?g|gif|webp)/gi, escapeUnits);
  return `The request is this JSON string. Answer what it says: ${json}`;
}

export const claudeRepl = { prepare, encode, clearCommand: '/clear', readStatusLine };
export type Repl = typeof claudeRepl;
