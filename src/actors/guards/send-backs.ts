/** When a check on replies may speak. Its cooldown is read from the topic's messages, so it outlasts a restart. */
import type { Review } from '../session/review.js';
import { isRun } from '../unattended/records.js';

export const RESTATE = 'Your reply was not delivered, so give all of it again when you are done.';

const MESSAGES_SEARCHED = 100;

/** A turn that any check has sent back is not stopped again by these, so they cannot loop. */
export function isDue(
  when: 'off' | 'unattended' | 'always',
  { runtime, message, sentBackBy }: Review,
): boolean {
  return (
    sentBackBy.length === 0 &&
    (when === 'always' || (when === 'unattended' && isRun(runtime, message.topicId)))
  );
}

export function spokeWithin(ms: number, checkId: string, { runtime, message }: Review): boolean {
  return runtime.store.messages
    .recentTurns(message.topicId, 0, MESSAGES_SEARCHED)
    .some(
      ({ sentBackBy, endedAt }) =>
        sentBackBy.split(' ').includes(checkId) && (endedAt ?? 0) > Date.now() - ms,
    );
}
