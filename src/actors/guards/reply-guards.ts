/** The checks on a reply, cheapest first. By default only unattended runs meet any. */
import { contradictedClaim } from '../../policies/guards/wording.js';
import type { ReplyCheck, Review } from '../session/review.js';
import { responseReview } from './response-review.js';
import { scopeCheckpoint } from './scope-checkpoint.js';
import { isDue, RESTATE, spokeWithin } from './send-backs.js';
import { abilitiesOf, settingsOf } from './settings.js';

const CLAIM_COOLDOWN_MS = 10_000;

function deniedFact({ runtime, message, reply }: Review): string | undefined {
  const mode = runtime.store.sessions.get(message.topicId)?.permissions ?? 'read-only';
  return contradictedClaim(reply, abilitiesOf(runtime), mode);
}

const claimIntercept: ReplyCheck = {
  id: 'claims',
  applies: (review) => isDue(settingsOf(review.runtime).claims.when, review) && !!deniedFact(review),
  judge: (review) =>
    spokeWithin(CLAIM_COOLDOWN_MS, 'claims', review)
      ? undefined
      : `Your reply denies something that is on record. ${deniedFact(review)} Check before you say that you cannot; if a person or a guard refused it, that stands. ${RESTATE}`,
};

export const replyGuards: ReplyCheck[] = [claimIntercept, scopeCheckpoint, responseReview];
