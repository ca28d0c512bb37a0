import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { Refusal } from '../policies/refusal.js';
import { warn } from './output.js';

/** The argument itself, or all of stdin if it is `-`. */
export async function textOf(argument: string): Promise<string> {
  if (argument !== '-') return argument;
  if (process.stdin.isTTY) warn('Type the text, and end it with Ctrl-D on a line of its own.');
  const bytes = await buffer(process.stdin);
  if (!isUtf8(bytes)) throw new Refusal('invalid_request', 'The input is not UTF-8 text. Save it as UTF-8.');
  return new TextDecoder().decode(bytes);
}
