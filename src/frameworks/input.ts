/** Makes text safe to paste: what comes out holds no keystroke, and nothing that the CLI would act on. */
import type { Framework } from './framework.js';

export function cleanInput(framework: Framework, text: string): string {
  const printable = text
    .toWellFormed()
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '');
  return framework.escapeInput(printable);
}
