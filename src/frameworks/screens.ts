/** The parts of a screen that the CLIs draw alike: an input box between two rules, and menus. */
import type { Screen } from '../terminal/index.js';
import type { ScreenState } from './framework.js';

export interface InputBox {
  draft: string;
  /** The lines above and below the box, without blank ones. */
  above: string[];
  footer: string[];
}

// Replies are indented, so no text of an agent's can pass for a rule.
const isRule = (line: string): boolean => line.startsWith('─');
const hasText = (line: string): boolean => line.trim() !== '';

/** The box, if it is the lowest on the screen and has the cursor. */
export function findInputBox({ lines, cursor }: Screen, marker: string): InputBox | undefined {
  const bottom = lines.findLastIndex(isRule);
  const top = lines.slice(0, Math.max(bottom, 0)).findLastIndex(isRule);
  if (top < 0 || cursor.y <= top || cursor.y >= bottom || !lines[top + 1]?.startsWith(marker))
    return undefined;
  const rows = lines.slice(top + 1, bottom).map((line) => line.slice(2));
  // An empty box shows a hint, which only the cursor tells from typed text.
  const isEmpty = rows.length === 1 && cursor.x <= 2;
  return {
    draft: isEmpty ? '' : rows.join('\n').trim() || ' ',
    above: lines.slice(0, top).filter(hasText),
    footer: lines.slice(bottom + 1).filter(hasText),
  };
}

export interface KnownDialog {
  heading: string;
  /** The label of the option to choose, or what to do where there is no choice to make. */
  answer: string | ScreenState;
}

/** Options are found by their labels, wherever they stand and whichever is selected. */
export function readDialog({ lines }: Screen, dialogs: KnownDialog[], marker: string): ScreenState {
  const labels = lines.map((line) => line.replace(/^[\s❯›>✔]*(\d+\.\s*)?/u, ''));
  const dialog = dialogs.find(({ heading }) => labels.some((label) => label.startsWith(heading)));
  if (!dialog) return { state: 'unknown' };
  const { answer } = dialog;
  if (typeof answer !== 'string') return answer;
  const wanted = labels.findLastIndex((label) => label.startsWith(answer));
  const selected = lines.findLastIndex((line) => line.trimStart().startsWith(marker));
  if (wanted < 0 || selected < 0) return { state: 'unknown' };
  if (wanted === selected) return { state: 'dialog', key: 'Enter' };
  return { state: 'dialog', key: wanted > selected ? 'Down' : 'Up' };
}
