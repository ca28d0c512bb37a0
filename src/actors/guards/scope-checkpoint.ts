/**
 * Sends a turn back once for a step back, after much building with no look at a design document. The tally is kept
 * in memory, since a commit for each tool call would cost more than all guards together: a restart only delays it.
 */
import type { ToolCall } from '../../policies/permissions.js';
import type { Runtime } from '../runtime.js';
import type { ReplyCheck } from '../session/review.js';
import { isDue, RESTATE, spokeWithin } from './send-backs.js';
import { settingsOf } from './settings.js';

const COOLDOWN_MS = 30 * 60_000;
const MAX_TOPICS = 1000;
const DESIGN_DOCUMENT =
  /(^|[\s/])((docs?|specs?|design|adrs?|rfcs?)\/|(readme|design|architecture|spec|plan|proposal|agents|claude)[\w-]{0,40}\.(md|rst|txt))/i;
const LOOKS = /^\s*(cat|head|tail|less|sed -n|nl|rg|grep|ls|find|pwd|wc|git (status|log|diff|show))\b/;

interface Tally {
  actions: number;
  since: number;
}

const tallies = new Map<number, Tally>();

export function countAction(
  runtime: Runtime,
  topicId: number,
  { kind, paths, command = '' }: ToolCall,
): void {
  if (settingsOf(runtime).scope.when === 'off') return;
  const tally = tallies.get(topicId) ?? { actions: 0, since: Date.now() };
  if (kind === 'read' || LOOKS.test(command)) {
    if ([command, ...paths].some((text) => DESIGN_DOCUMENT.test(text))) tally.actions = 0;
  } else if (kind === 'edit' || kind === 'shell') tally.actions++;
  tallies.delete(topicId);
  tallies.set(topicId, tally);
  if (tallies.size > MAX_TOPICS) tallies.delete(tallies.keys().next().value as number);
}

export const scopeCheckpoint: ReplyCheck = {
  id: 'scope',
  applies(review) {
    const { when, actions, minAgeMs } = settingsOf(review.runtime).scope;
    const tally = tallies.get(review.message.topicId);
    return !!tally && tally.actions >= actions && Date.now() - tally.since >= minAgeMs && isDue(when, review);
  },
  judge(review) {
    const tally = tallies.get(review.message.topicId);
    if (!tally || spokeWithin(COOLDOWN_MS, 'scope', review)) return undefined;
    const { actions } = tally;
    tally.actions = 0;
    return `Step back: you have made ${actions} changes without reading a design document. Read the one that covers this work, if there is one, and check that you are building what was asked, all of it and no more. ${RESTATE}`;
  },
};
