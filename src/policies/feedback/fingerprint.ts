/** Names a fault so that its reports agree whatever their versions, hashes and counts. See specs/feedback.md. */
import { createHash } from 'node:crypto';

const LABELS = new Set(
  'DEGRADATION,ALERT,VERIFIED,CRITICAL,RECURRING,PATTERN,WARNING,BUG,FEATURE,WONTFIX,VERIFIED FIX,BUG REPORT'.split(
    ',',
  ),
);

// JavaScript's own \w, \d and \b know only ASCII.
const WORD = String.raw`[\p{L}\p{N}_]`;
const DIGITS = String.raw`\p{Nd}+`;
const alone = (source: string): RegExp => new RegExp(`(?<!${WORD})${source}(?!${WORD})`, 'gu');

const COMPONENT = new RegExp(String.raw`^(?:[A-Za-z]${WORD}*(?:\.[A-Za-z]${WORD}*)+|[A-Za-z]${WORD}+)`, 'u');
// The look-behind changes no match, and keeps a long run of digits from being tried at each of them.
const VERSION = new RegExp(
  String.raw`v?(?<!\p{Nd})${DIGITS}\.${DIGITS}\.${DIGITS}(?:-(?:${WORD}|\.)+)?`,
  'gu',
);
const HASH = alone('[0-9a-f]{8,}');
const NUMBER = alone(DIGITS);

function componentOf(title: string): string {
  const rest = title
    .replace(/^\[[A-Z_]+\]\s*/, '')
    .replace(/^([A-Z\s]+):\s*/, (whole, label: string) => (LABELS.has(label.trim()) ? '' : whole));
  return COMPONENT.exec(rest)?.[0] ?? '';
}

export function computeFingerprint(
  type: string,
  title: string,
  component: string = componentOf(title),
): string {
  const text = title
    .toLowerCase()
    .replace(VERSION, 'vN')
    .replace(HASH, 'HASH')
    .replace(NUMBER, 'N')
    .replace(/\s+/g, ' ')
    .trim();
  return createHash('sha256')
    .update(`${type.toLowerCase()}|${component.toLowerCase()}|${text}`)
    .digest('hex')
    .slice(0, 32);
}
