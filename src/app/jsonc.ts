import { readFileSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { Refusal } from '../policies/refusal.js';

/** Reads JSON as people write it: with comments, trailing commas or a byte-order mark. An empty file is undefined. */
export function readJsonc(path: string): unknown {
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\uFFFD]/.test(text)) throw new Refusal('bad_file', `${path} is not UTF-8 text. Save it as UTF-8.`);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split('\n').length;
  throw new Refusal(
    'bad_file',
    `${path} is not valid JSON: ${printParseErrorCode(first.error)} on line ${line}.`,
  );
}
