import { randomBytes } from 'node:crypto';

/** Wraps text that a model must read as data. The tag is new each time, so the text cannot close it. */
export function fence(text: string): string {
  const tag = `untrusted-${randomBytes(6).toString('hex')}`;
  return `<${tag}>\n${text.toWellFormed()}\n</${tag}>`;
}
