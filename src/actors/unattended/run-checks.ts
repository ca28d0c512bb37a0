import type { Runtime } from '../runtime.js';
import type { ReplyCheck, Review } from '../session/review.js';
import { recordsOf } from './records.js';
import type { UnattendedSettings } from './settings.js';
import { evaluateStop, gateMode } from './stop-gate.js';

const runtimeOf = ({ runtime }: Review) => runtime as Runtime<UnattendedSettings>;

/** It judges a run's own message only, so a chat turn pays for one look-up by primary key. */
const stopGate: ReplyCheck = {
  id: 'stop-gate',
  applies: (review) =>
    recordsOf(review.runtime).runs.openIn(review.message.topicId)?.id === review.message.id &&
    gateMode(runtimeOf(review)) !== 'off',
  judge: async (review, signal) =>
    (await evaluateStop(runtimeOf(review), review.message.topicId, review.reply, signal)).reminder,
};

export const runChecks: ReplyCheck[] = [stopGate];
