/**
 * The grammar of subjects: non-empty tokens joined by dots, with no white space. In a pattern, the token `*` stands
 * for one token, and a final `>` for one or more. Inside a longer token, both are ordinary characters.
 */
import { BusError } from './errors.js';

/** Returns the tokens of a pattern, or throws `invalid_subject`. */
export function parsePattern(pattern: string): string[] {
  if (typeof pattern !== 'string') throw invalid(pattern, 'it is not a string');
  if (/\s/.test(pattern)) throw invalid(pattern, 'it holds white space');
  const tokens = pattern.split('.');
  if (tokens.includes('')) throw invalid(pattern, 'a token is empty');
  const rest = tokens.indexOf('>');
  if (rest !== -1 && rest !== tokens.length - 1) throw invalid(pattern, '">" must come last');
  return tokens;
}

/** Returns the tokens of a literal subject, or throws `invalid_subject`. */
export function parseSubject(subject: string): string[] {
  const tokens = parsePattern(subject);
  if (tokens.includes('*') || tokens.includes('>')) throw invalid(subject, 'wildcards are for subscribing');
  return tokens;
}

/** Throws `invalid_subject` unless the pattern can be subscribed to. */
export function checkPattern(pattern: string): void {
  parsePattern(pattern);
}

/** Throws `invalid_subject` unless the subject can be published to. */
export function checkSubject(subject: string): void {
  parseSubject(subject);
}

function invalid(subject: unknown, fault: string): BusError {
  return new BusError('invalid_subject', `Invalid subject ${JSON.stringify(subject)}: ${fault}`);
}
