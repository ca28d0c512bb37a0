/** Reads JSON as people write it: with comments, trailing commas or a byte-order mark. A fault names the file. */
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { parse, printParseErrorCode, visit } from 'jsonc-parser';
import { Refusal } from '../policies/refusal.js';

const MAX_DEPTH = 100;
const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** An empty file is undefined. */
export function readJsonc(path: string): unknown {
  const text = readText(path);
  const refuse = (fault: string, line: number): never => {
    throw new Refusal('bad_file', `${path} is not valid JSON: ${fault} on line ${line + 1}.`);
  };
  const keysOfOpen: Set<string>[] = [];
  const open = (_offset: number, _length: number, line: number): void => {
    if (keysOfOpen.push(new Set()) > MAX_DEPTH) refuse(`over ${MAX_DEPTH} levels of nesting`, line);
  };
  const close = (): void => void keysOfOpen.pop();
  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      // The second would silently replace the first.
      onObjectProperty(key, _offset, _length, line) {
        if (keysOfOpen.at(-1)?.has(key)) refuse(`the key ${JSON.stringify(key)} is repeated`, line);
        keysOfOpen.at(-1)?.add(key);
      },
      onError: (code, offset, length, line) =>
        refuse(`${inWords(printParseErrorCode(code))} at ${excerpt(text, offset, length)}`, line),
    },
    LENIENT,
  );
  return parse(text, [], LENIENT);
}

function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new Refusal('bad_file', `${path} cannot be read: ${(error as Error).message.split(',')[0]}.`);
  }
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Refusal('bad_file', `${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}

const inWords = (name: string): string => name.replace(/\B[A-Z]/g, ' $&').toLowerCase();

/** One character, as the rest may be a secret. */
function excerpt(text: string, offset: number, length: number): string {
  const [character] = text.slice(offset, offset + length);
  if (!character) return 'the end';
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  return /[!-~]/.test(character) ? character : `${character} (U+${code})`;
}
