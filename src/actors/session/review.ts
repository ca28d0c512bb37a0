/**
 * Checks on a reply before it goes out. One that objects sends the turn back, with its words as the agent's next
 * prompt. The reply is committed meanwhile, so a check that a crash cuts short simply runs again.
 */
import { Refusal } from '../../policies/refusal.js';
import type { Message } from '../../store/messages.js';
import { replyGuards } from '../guards/reply-guards.js';
import type { Runtime } from '../runtime.js';
import { endTurn } from '../turns.js';
import { runChecks } from '../unattended/run-checks.js';

export interface Review {
  runtime: Runtime;
  message: Message;
  reply: string;
  /** The ids of the checks that have already sent this turn back, oldest first. */
  sentBackBy: string[];
}

export interface ReplyCheck {
  /** One word. */
  id: string;
  /** Asked on every turn's path, so it must be cheap. */
  applies(review: Review): boolean;
  /** Returns what to tell the agent, or nothing to let the reply go. A `Refusal` fails the turn; other errors pass it. */
  judge(review: Review, signal: AbortSignal): string | undefined | Promise<string | undefined>;
}

/** Whatever each check allows itself, no turn goes back more often than this. */
const MAX_SEND_BACKS = 6;

function dueChecks(review: Review): ReplyCheck[] {
  if (review.sentBackBy.length >= MAX_SEND_BACKS || review.message.stopAsked === 'end') return [];
  return [...replyGuards, ...runChecks].filter((check) => check.applies(review));
}

const reviewOf = (runtime: Runtime, message: Message, reply: string): Review => ({
  runtime,
  message,
  reply,
  sentBackBy: message.sentBackBy.split(' ').filter(Boolean),
});

export const needsReview = (runtime: Runtime, message: Message, reply: string): boolean =>
  dueChecks(reviewOf(runtime, message, reply)).length > 0;

export async function reviewReply(runtime: Runtime, message: Message, signal: AbortSignal): Promise<void> {
  const { id, reply, endedBy } = message;
  const review = reviewOf(runtime, message, reply ?? '');
  for (const check of dueChecks(review)) {
    let followUp: string | undefined;
    try {
      followUp = await check.judge(review, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Refusal) {
        return endTurn(
          runtime,
          id,
          { status: 'failed', errorCode: error.code, errorMessage: error.message },
          endedBy,
        );
      }
      runtime.log.warn({ err: error, check: check.id }, 'a reply check failed, so the reply passes it');
    }
    signal.throwIfAborted();
    if (!followUp) continue;
    const sentBackBy = [...review.sentBackBy, check.id].join(' ');
    runtime.store.messages.update(id, { status: 'queued', delivery: null, turn: null, followUp, sentBackBy });
    return;
  }
  endTurn(runtime, id, { status: 'answered', reply }, endedBy);
}
