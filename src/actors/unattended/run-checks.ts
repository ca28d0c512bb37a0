/** Checks on a run's own reply. A chat turn pays for them only with look-ups by primary key. */
import { frameworks } from '../../frameworks/index.js';
import type { Runtime } from '../runtime.js';
import type { ReplyCheck, Review } from '../session/review.js';
import { recordFinding, recordsOf } from './records.js';
import type { UnattendedSettings } from './settings.js';
import { evaluateStop, gateMode } from './stop-gate.js';

const runtimeOf = ({ runtime }: Review) => runtime as Runtime<UnattendedSettings>;

const isOfRun = ({ runtime, message }: Review): boolean =>
  recordsOf(runtime).runs.openIn(message.topicId)?.id === message.id;

/**
 * An agent may reply while its subagents work on, and take a turn of its own when they are done. To end the run at
 * that reply would end them too. So it is held, and the agent is then asked for the answer that it owes.
 */
const background: ReplyCheck = {
  id: 'background',
  applies: isOfRun,
  async judge(review, signal) {
    const { runtime, message } = review;
    const { topicId } = message;
    await cliAtRest(review, signal);
    const [later] = runtime.store.messages.recentTurns(topicId, message.seq, 1);
    if (later?.origin !== 'agent') return undefined;
    if (recordsOf(runtime).findings.since(topicId, 'background', later.createdAt).length > 0)
      return undefined;
    recordFinding(runtime, {
      topicId,
      sentinel: 'background',
      action: 'collect',
      reason: 'its subagents are done',
    });
    return 'Your background work has ended. Finish what is left of the task, and give your final answer in full.';
  },
};

async function cliAtRest(
  { runtime, message: { topicId, turn } }: Review,
  signal: AbortSignal,
): Promise<void> {
  const session = runtime.store.sessions.get(topicId);
  if (!turn || !session?.agentPid || !session.transcript) return;
  const { framework, agentPid: pid, transcript } = session;
  const watch = new AbortController();
  const watched = { env: runtime.installations.environment(framework), pid, turn, transcript };
  await new Promise<void>((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    let isWorking = false;
    frameworks[framework].watchTurn(
      watched,
      ({ type }) => {
        isWorking = type === 'active' || type === 'asking';
        if (!isWorking) resolve();
      },
      watch.signal,
    );
    if (!isWorking) resolve();
  }).finally(() => watch.abort());
}

const stopGate: ReplyCheck = {
  id: 'stop-gate',
  applies: (review) => isOfRun(review) && gateMode(runtimeOf(review)) !== 'off',
  judge: async (review, signal) =>
    (await evaluateStop(runtimeOf(review), review.message.topicId, review.reply, signal)).reminder,
};

export const runChecks: ReplyCheck[] = [background, stopGate];
