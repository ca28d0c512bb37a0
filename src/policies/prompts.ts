/** The words that coppice puts around a message before an agent sees it. */

/**
 * Opens every prompt. It tells our prompts from a person's, and no CLI reads text behind it as a shell escape,
 * a slash command or `exit`.
 */
export const tagOf = (messageId: string): string => `[message ${messageId}]`;

export function tagsIn(text: string): string[] {
  return text.match(/\[message [a-z0-9]+\]/g) ?? [];
}

export const MEMORY_MESSAGES = 50;
const MEMORY_CHARACTERS = 200_000;
const NEW_MESSAGE = '\nThe new message:\n';

export interface Exchange {
  text: string;
  reply: string | null;
}

export interface Briefing {
  /** A summary of what came before `exchanges`. */
  summary: string | null;
  /** What was said in this topic that the agent's own history lacks, oldest first. */
  exchanges: Exchange[];
  /** The message before this one was given up. */
  abandoned: boolean;
  /** Why an earlier try at this message stopped, if there was one that the agent cannot recall. */
  cutOff: string | null;
  reminder: string | null;
}

/** The text that goes before a message, or nothing if the agent knows all that it should. */
export function briefingText({ summary, exchanges, abandoned, cutOff, reminder }: Briefing): string {
  const share = Math.floor(MEMORY_CHARACTERS / (2 * exchanges.length));
  const parts: string[] = [];
  if (summary || exchanges.length > 0) {
    parts.push(
      'This conversation is continuing. What you cannot recall of it follows, already dealt with: do not redo it or greet afresh.',
      '<earlier>',
      ...(summary ? [`Summary: ${summary}`] : []),
      ...exchanges.flatMap(({ text, reply }) => [
        ...(text ? [`User: ${clip(text, share)}`] : []),
        `Assistant: ${reply === null ? '(no reply)' : clip(reply, share)}`,
      ]),
      '</earlier>',
    );
  }
  if (reminder) parts.push(reminder);
  if (abandoned)
    parts.push('The previous request was given up, as it kept ending your process. Do not go back to it.');
  if (cutOff) {
    parts.push(
      `A first try at the next message was cut off (${cutOff}). Check what is already done before you act.`,
    );
  }
  return parts.length > 0 ? parts.join('\n') + NEW_MESSAGE : '';
}

/** Stands in for a message that the agent has already had. */
export function carryOnText(cutOff: string): string {
  return `You were cut off (${cutOff}) before you had answered the last request. Carry on from where you were, without repeating what is already done, and give your answer.`;
}

export function exactCopyNote(path: string, isCut: boolean): string {
  const fault = isCut
    ? 'is too long to show whole'
    : 'had characters changed on its way through the terminal';
  return `\n\n(This message ${fault}. Its exact text is in the file \`${path}\`.)`;
}

function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  return `${text.slice(0, half)} […] ${text.slice(-half)}`.toWellFormed();
}

/** The sender's own words in one of our prompts. */
export function messageIn(prompt: string): string {
  return (prompt.split(NEW_MESSAGE).at(-1) ?? '').replace(/^\[message [a-z0-9]+\] /, '').trim();
}
