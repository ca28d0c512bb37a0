/** What a shell would make of a word, as far as that can be told without running anything. */
import type { Word, WordPart } from 'unbash';

/** Stands for text that only running the command would show. */
export const UNKNOWN = '\uFFFF';
/** Where the shell would split an unquoted value. */
const SPLIT = '\uFFFE';
const MAX_ALTERNATIVES = 256;
const MAX_VALUE_LENGTH = 100_000;

export const isKnown = (text: string): boolean => !text.includes(UNKNOWN);

export interface Values {
  variable(name: string): string;
  /** What a `$(…)` prints. */
  output(substitution: WordPart): string;
}

/** The arguments that a word becomes. Globs stay as they are. */
export function expandWord(word: Word, values: Values): string[] {
  let results = [''];
  for (const part of word.parts ?? []) {
    const endings = part.type === 'BraceExpansion' ? alternativesOf(part) : [textOf(part, values, SPLIT)];
    results = results.flatMap((start) => endings.map((ending) => start + ending));
    if (results.length > MAX_ALTERNATIVES) return [UNKNOWN];
  }
  return (word.parts ? results : [word.value])
    .map((text) => (/^\{?~/.test(word.text) ? expandTilde(text, values) : text))
    .flatMap((text) => (text.includes(SPLIT) ? text.split(SPLIT).filter(Boolean) : text));
}

/** Text in which nothing is split, as between double quotes or in a here-document. */
export const expandText = (parts: readonly WordPart[], values: Values): string =>
  parts.map((part) => textOf(part, values)).join('');

const expandTilde = (text: string, values: Values): string =>
  text.replace(/^~[^/]*/, (tilde) => (tilde === '~' ? values.variable('HOME') : UNKNOWN));

function alternativesOf({ text }: WordPart): string[] {
  const inner = text.slice(1, -1);
  if (/^\d+\.\.\d+$/.test(inner)) return inner.split('..');
  return /[{$`'"\\]|\.\.\w/.test(inner) ? [UNKNOWN] : inner.split(',');
}

function textOf(part: WordPart, values: Values, split?: string): string {
  const spread = (text: string): string =>
    text.length > MAX_VALUE_LENGTH ? UNKNOWN : split ? text.replace(/\s+/g, split) : text;
  switch (part.type) {
    case 'Literal':
    case 'Glob':
    case 'SingleQuoted':
      return part.value;
    case 'AnsiCQuoted':
      return part.value.split('\0')[0] as string;
    case 'DoubleQuoted':
    case 'LocaleString':
      return expandText(part.parts, values);
    case 'SimpleExpansion':
      return spread(values.variable(part.text.slice(1)));
    case 'ParameterExpansion': {
      const { operation, prefix, index, parameter } = part;
      const value = values.variable(parameter);
      const keepsValue =
        !operation || (operation.type === 'Default' && !operation.operator.endsWith('+') && value);
      return keepsValue && !prefix && !index ? spread(value) : UNKNOWN;
    }
    case 'CommandExpansion':
      return spread(values.output(part));
    case 'ExtendedGlob':
      return '*';
    default:
      return UNKNOWN;
  }
}
