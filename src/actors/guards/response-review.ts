/**
 * The opt-in review of replies: a fixed check for secrets, a quick triage, then every reviewer at once. It fails
 * open, except in a topic that outsiders read, where the reply is held and shown to the owner.
 */
import picomatch from 'picomatch';
import { z } from 'zod';
import {
  mostAbstained,
  type Opinion,
  REVIEWERS,
  type ReviewOutcome,
  reviewPrompt,
  TRIAGE_QUESTION,
  weigh,
  weighSecret,
} from '../../policies/guards/reviewers.js';
import { holdsSecret } from '../../policies/guards/wording.js';
import { Refusal } from '../../policies/refusal.js';
import { completeAs } from '../consult.js';
import { reportHealth } from '../report-health.js';
import type { ReplyCheck, Review } from '../session/review.js';
import { RESTATE } from './send-backs.js';
import { abilitiesOf, settingsOf } from './settings.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'guard.*.reviewed': { topicId: number; id: string; opinions: Opinion[] };
    'review.degraded': { cause: string };
    'review.healed': Record<string, never>;
  }
}

const MIN_LENGTH = 20;
const answerShape = z.strictObject({ yes: z.boolean(), why: z.string() });

async function opinionOn(
  { runtime, message, reply }: Review,
  question: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Pick<Opinion, 'verdict' | 'why'>> {
  const { identity, review } = settingsOf(runtime);
  const prompt = reviewPrompt(question, {
    identity,
    abilities: abilitiesOf(runtime),
    message: message.text,
    reply,
  });
  const framework = runtime.store.sessions.get(message.topicId)?.framework;
  try {
    const request = { prompt, framework, timeoutMs, model: review.model, caller: 'response-review' };
    const { yes, why } = await completeAs(runtime, request, answerShape, signal);
    return { verdict: yes ? 'fault' : 'pass', why: why.slice(0, 500) };
  } catch (error) {
    signal.throwIfAborted();
    return { verdict: 'abstain', why: (error as Error).message };
  }
}

async function gatherOpinions(review: Review, signal: AbortSignal): Promise<Opinion[]> {
  const { reviewers, triageTimeoutMs, timeoutMs } = settingsOf(review.runtime).review;
  const triage = await opinionOn(review, TRIAGE_QUESTION, triageTimeoutMs, signal);
  const panel = Object.keys(triage.verdict === 'pass' ? {} : { ...REVIEWERS, ...reviewers })
    .map((name) => ({ name, mode: 'block' as const, question: '', ...REVIEWERS[name], ...reviewers[name] }))
    .filter(({ mode }) => mode !== 'off');
  const opinions = await Promise.all(
    panel.map(async ({ question, ...reviewer }) => ({
      ...reviewer,
      ...(await opinionOn(review, question, timeoutMs, signal)),
    })),
  );

  const abstention = mostAbstained(opinions)
    ? opinions.find(({ verdict }) => verdict === 'abstain')
    : undefined;
  reportHealth(review.runtime, 'review', abstention && `Most reviewers did not answer: ${abstention.why}`);
  const { id, topicId } = review.message;
  review.runtime.bus.publish(`guard.${topicId}.reviewed`, { topicId, id, opinions });
  return opinions;
}

export const responseReview: ReplyCheck = {
  id: 'review',
  applies: ({ runtime, reply }) => settingsOf(runtime).review.enabled && reply.length >= MIN_LENGTH,
  async judge(review, signal) {
    const { runtime, message, reply, sentBackBy } = review;
    const topic = runtime.store.topics.get(message.topicId).name;
    const isExternal = settingsOf(runtime).review.externalTopics.some((it) =>
      picomatch.isMatch(topic, it, { bash: true, dot: true }),
    );
    const rewrites = sentBackBy.filter((id) => id === 'review').length;
    const isSecret = holdsSecret(reply);
    const result: ReviewOutcome = isSecret
      ? weighSecret(rewrites)
      : weigh(await gatherOpinions(review, signal), rewrites, isExternal);

    if (result.outcome === 'pass') return undefined;
    if (result.outcome === 'rewrite')
      return `A review found faults in your reply:\n${result.why}\n${RESTATE}`;
    const quoted = isSecret ? '' : `\n\n${reply}`;
    runtime.bus.publish('notice.post', { text: `A reply in ${topic} was held.\n${result.why}${quoted}` });
    throw new Refusal('reply_held', 'The reply did not pass review, and is held for the operator.');
  },
};
