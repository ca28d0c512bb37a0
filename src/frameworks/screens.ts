/** The parts of a screen that the CLIs draw alike: an input box between two rules, and menus. */
import type { Screen } from '../terminal/index.js';
import type { ScreenState } from './framework.js';

export interface InputBox {
  draft: string;
  /** The lines above and below the box, without blank ones. */
  above: string[];
  footer: string[];
}

/** The character that opens the box, and that of its rules. With no rule, `marker` is the whole idle line. */
export interface Signature {
  marker: string;
  rule: string | null;
}

/** What canaries have proved of CLIs that now draw their box otherwise, by the program's name. */
export const learnedSignatures = new Map<string, Signature>();

const hasText = (line: string): boolean => line.trim() !== '';

/** What we know comes first, so a learned signature that is wrong only fails to match. */
export function findInputBox(screen: Screen, marker: string, program: string): InputBox | undefined {
  const learned = learnedSignatures.get(program);
  return matchBox(screen, { marker, rule: '─' }) ?? (learned && matchBox(screen, learned));
}

/** Runs `read` as if the signature had been learned. */
export function withSignature<Result>(program: string, signature: Signature, read: () => Result): Result {
  const proved = learnedSignatures.get(program);
  learnedSignatures.set(program, signature);
  try {
    return read();
  } finally {
    if (proved) learnedSignatures.set(program, proved);
    else learnedSignatures.delete(program);
  }
}

/** The signature of a screen that is laid out as an empty box: the cursor after a mark, between two rules. */
export function deriveSignature({ lines, cursor }: Screen): Signature | undefined {
  const marker = /^([^\s\p{L}\p{N}])(\s|$)/u.exec(lines[cursor.y] ?? '')?.[1];
  const [above, below] = [-1, 1].map((step) => /^(\S)\1{19}/.exec(lines[cursor.y + step] ?? '')?.[1]);
  return marker && above && above === below && cursor.x === 2 ? { marker, rule: above } : undefined;
}

/** The box, if it is the lowest on the screen and has the cursor. */
export function matchBox(
  { lines, cursor, isRowDim }: Screen,
  { marker, rule }: Signature,
): InputBox | undefined {
  if (rule === null) {
    const [above, footer] = [lines.slice(0, cursor.y), lines.slice(cursor.y + 1)];
    const box = { draft: '', above: above.filter(hasText), footer: footer.filter(hasText) };
    return lines[cursor.y] === marker ? box : undefined;
  }
  // Replies are indented, so no text of an agent's can pass for a rule.
  const isRule = (line: string): boolean => line.startsWith(rule);
  const bottom = lines.findLastIndex(isRule);
  const top = lines.slice(0, Math.max(bottom, 0)).findLastIndex(isRule);
  if (top < 0 || cursor.y <= top || cursor.y >= bottom || !lines[top + 1]?.startsWith(marker))
    return undefined;
  const rows = lines.slice(top + 1, bottom).map((line) => line.slice(2));
  // An empty box may show a hint, which is dim and has the cursor before it.
  const isEmpty = rows.length === 1 && cursor.x <= 2 && (isRowDim !== false || !rows.some(hasText));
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
export function readDialog(
  screen: Screen,
  dialogs: KnownDialog[],
  marker: string,
  program: string,
): ScreenState {
  // A CLI marks the selected option as it marks its box.
  const learned = learnedSignatures.get(program);
  const isRedrawn = learned?.rule && !screen.lines.some((line) => line.trimStart().startsWith(marker));
  const lines = screen.lines.map((line) =>
    isRedrawn && line.trimStart().startsWith(learned.marker) ? line.replace(learned.marker, marker) : line,
  );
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
