/** Printing. Text from people and agents must not be able to drive the reader's terminal. */
import { fileURLToPath } from 'node:url';
import { eraseProgress } from './progress.js';

export const MANUAL = fileURLToPath(new URL('../../docs/', import.meta.url));

/** Under which `--help` lists the commands. */
export const HEADINGS = { run: 'Set up and run:', talk: 'Talk to agents:', look: 'Look inside:' };

const defused = (text: string): string =>
  text.replace(
    /(?!\r\n)[^\P{Cc}\n\t]/gu,
    (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );

/** A pipe or a file gets the exact text. */
export function print(text: string): void {
  eraseProgress();
  process.stdout.write(`${process.stdout.isTTY ? defused(text) : text}\n`);
}

export function warn(text: string): void {
  eraseProgress();
  process.stderr.write(`${defused(text)}\n`);
}

export interface JsonOption {
  json?: boolean;
}

export const JSON_FLAG = ['--json', 'print JSON'] as const;

export function show<Data>(data: Data, { json }: JsonOption, describe: (data: Data) => string): void {
  print(json ? JSON.stringify(data) : defused(describe(data)));
}

export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
