/** How each CLI signs in where there is no browser. */
import { PANE_SIZE } from '../terminal/terminal.js';

export interface SignIn {
  link: string;
  /** For the person to enter on that page. With none, the page gives them one to bring back. */
  code?: string;
}

export interface Login {
  args(email: string | undefined): string[];
  /** Undefined until the screen shows all that a person needs. */
  read(screen: string): SignIn | undefined;
  /** What a code that is brought back looks like. */
  returnedCode?: RegExp;
}

/** A screen as text, with the rows that the terminal wrapped joined again. */
export const unwrap = (lines: string[]): string =>
  lines.map((line) => (line.length >= PANE_SIZE.columns ? line : `${line}\n`)).join('');
