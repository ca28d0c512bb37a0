/** Reads any menu that a CLI draws, so that a person elsewhere can be shown it. */
import type { Screen } from '../terminal/index.js';

export interface Menu {
  /** The text above the options. */
  question: string;
  options: string[];
  selected: number;
}

const SELECTED = /^(\s*[❯›>] )\S/;
const QUESTION_LINES = 12;

export function readMenu({ lines }: Screen): Menu | undefined {
  const at = lines.findLastIndex((line) => SELECTED.test(line));
  const column = SELECTED.exec(lines[at] ?? '')?.[1]?.length;
  if (column === undefined) return undefined;
  // Options start in the selected one's column. What is indented further describes the option above it.
  const indentOf = (row: number): number => (row === at ? column : (lines[row] ?? '').search(/\S/));
  const isNumbered = (row: number): boolean => /^\d+\. /.test(lines[row]?.slice(column) ?? '');
  const isOption = (row: number): boolean => indentOf(row) === column && isNumbered(row) === isNumbered(at);
  let [first, last] = [at, at];
  while (isOption(first - 1) || indentOf(first - 1) > column) first--;
  while (isOption(last + 1) || indentOf(last + 1) > column) last++;

  const rows = Array.from({ length: last - first + 1 }, (_, n) => first + n).filter(isOption);
  if (rows.length < 2) return undefined;
  // A dialog begins below a rule or, where it has none, below the conversation's last entry or a gap.
  const top = lines
    .slice(0, first)
    .findLastIndex((line, row) => /^[─▔›•▸]/.test(line) || (row < first - 2 && !line && !lines[row + 1]));
  const question = lines
    .slice(top + 1, first)
    .map((line) => line.trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
  return {
    question: question.slice(-QUESTION_LINES).join('\n'),
    options: rows.map((row) => (lines[row] ?? '').slice(column).replace(/^\d+\. /, '')),
    selected: rows.indexOf(at),
  };
}
