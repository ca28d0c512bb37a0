/** A message without the quote that a chat bridge puts before a reply to another. */
export const ownWords = (text: string): string => text.replace(/^In reply to:\n(?:> .*\n)+\n/, '').trim();
