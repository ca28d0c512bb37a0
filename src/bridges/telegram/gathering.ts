/**
 * Finds the updates that make one turn: an album, or a paste that the client cut up. It goes only by what was
 * stored on arrival, so a restart finds the same group.
 */
import { kindOf } from '../../actors/commands/table.js';
import type { ChatMessage } from './update.js';

const ALBUM_QUIET_MS = 1000;
const PASTE_QUIET_MS = 1500;
const CUT_PASTE_LENGTH = 4000;
/** A backlog arrives all at once, and only Telegram's own dates show what was sent together. */
const SENT_TOGETHER_SECONDS = 5;

export interface Arrival {
  seq: number;
  updateId: number;
  receivedAt: number;
  message: ChatMessage;
}

function openUntil({ message, receivedAt }: Arrival): number {
  if (message.media_group_id) return receivedAt + ALBUM_QUIET_MS;
  return (message.text?.length ?? 0) >= CUT_PASTE_LENGTH ? receivedAt + PASTE_QUIET_MS : 0;
}

function continues(last: ChatMessage, next: ChatMessage): boolean {
  if (last.media_group_id) return next.media_group_id === last.media_group_id;
  return (
    next.text !== undefined &&
    kindOf(next.text) === 'prompt' &&
    next.date - last.date <= SENT_TOGETHER_SECONDS
  );
}

/** The first turn in one place's queue, and the time until which it may still grow. */
export function gather([first, ...others]: [Arrival, ...Arrival[]]): { group: Arrival[]; closesAt: number } {
  const group = [first];
  let last = first;
  for (const next of others) {
    if (next.receivedAt >= openUntil(last)) break;
    if (next.message.from?.id !== first.message.from?.id) continue;
    if (continues(last.message, next.message)) {
      group.push(next);
      last = next;
    } else if (!last.message.media_group_id) return { group, closesAt: 0 };
  }
  return { group, closesAt: openUntil(last) };
}
