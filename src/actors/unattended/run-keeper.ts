/**
 * Holds runs to their limits, and says once how each has ended. Deadlines are in the store, so one that passes
 * while the daemon is down is met as it starts.
 */
import { duration } from '../../policies/duration.js';
import type { Message } from '../../store/messages.js';
import type { Run, RunOutcome } from '../../store/runs.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { alarm } from '../alarm.js';
import { waitingNotice } from '../approvals.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { announce } from '../turns.js';
import { Activity } from './activity.js';
import { recordsOf } from './records.js';
import { describeRun, stopRun } from './runs.js';
import { sentinel } from './sentinel.js';

export function runKeeper(runtime: Runtime): WorkerSpec {
  const { bus, store } = runtime;
  const { runs } = recordsOf(runtime);
  return {
    id: 'runs',
    start(scope) {
      /** A session gives up its seat only once it is idle, which is a moment after its turn has ended. */
      const done = new Set<number>();
      const review = alarm(scope, () => {
        for (const run of runs.open()) {
          const message = store.messages.get(run.id) as Message;
          if (message.endedAt !== null) {
            endRun(runtime, run, message);
            if (runtime.sessions.of(run.topicId)) done.add(run.topicId);
            bus.publish(`topic.${run.topicId}.sleep`, { topic: store.topics.get(run.topicId).name });
          } else if (run.deadline <= Date.now() && run.outcome === null) {
            stopRun(runtime, run, 'time-limit');
          }
        }
        return runs.open().find(({ outcome }) => outcome === null)?.deadline;
      });
      bus.subscribe('run.*.started', review, within(scope));
      bus.subscribe(
        'turn.*.ended',
        ({ id, topicId }) => void (runs.openIn(topicId)?.id === id && review()),
        within(scope),
      );
      bus.subscribe(
        'approval.*.opened',
        (approval) => {
          if (runs.openIn(approval.topicId)) bus.publish('notice.post', waitingNotice(approval));
        },
        within(scope),
      );
      bus.subscribe('session.*.asleep', ({ topicId }) => void done.delete(topicId), within(scope));
      bus.subscribe(
        'session.*.idle',
        ({ topicId, topic }) =>
          void (done.delete(topicId) && bus.publish(`topic.${topicId}.sleep`, { topic })),
        within(scope),
      );
      review();
    },
  };
}

function outcomeOf(runtime: Runtime, run: Run, { status, stopAsked }: Message): RunOutcome {
  if (run.outcome) return run.outcome;
  if (status === 'failed') return 'failed';
  if (status !== 'answered' || stopAsked === 'end') return 'stopped';
  const rulings = recordsOf(runtime).findings.since(run.topicId, 'stop-gate', 0);
  return rulings.some(({ action }) => action === 'force_allow') ? 'stuck' : 'finished';
}

function endRun(runtime: Runtime, run: Run, message: Message): void {
  const outcome = outcomeOf(runtime, run, message);
  const how: Record<RunOutcome, string> = {
    finished: 'has finished',
    stuck: 'is stuck: it was told twice to carry on, and stopped again',
    failed: `has failed: ${message.errorMessage}`,
    stopped: 'was stopped',
    'time-limit': `was stopped at its time limit of ${duration(run.deadline - run.startedAt)}`,
    'idle-limit': `was stopped at its idle limit, after ${duration(run.idleLimitMs)} without progress`,
  };
  const ended = { outcome, endedAt: Date.now() };
  const view = describeRun(runtime, { ...run, ...ended });
  const text = `${view.topic} ${how[outcome]}.\nGoal: ${run.goal}`;
  runtime.store.transaction(() => {
    recordsOf(runtime).runs.update(run.id, ended);
    announce(runtime, view.topic, text);
    if (run.reportTo) announce(runtime, run.reportTo, view.reply ? `${text}\n\n${view.reply}` : text);
  });
  if (!run.reportTo && outcome !== 'finished' && outcome !== 'stopped')
    runtime.bus.publish('notice.post', { text });
  runtime.bus.publish(`run.${run.topicId}.ended`, view);
}

/** Stops a run that has made no progress for its idle limit, whatever the other sentinels made of it. */
export function idleSentinel(runtime: Runtime, { topicId, idleLimitMs }: Run): WorkerSpec {
  const { runs } = recordsOf(runtime);
  return sentinel(runtime, {
    name: 'idle',
    topicId,
    checkMs: Math.min(Math.max(idleLimitMs / 4, 100), 30_000),
    start(scope) {
      const activity = new Activity(runtime, topicId, scope);
      // Time spent waiting for a person, a seat or a usage limit does not count.
      const forget = (): void => {
        const run = runs.openIn(topicId);
        if (run) runs.update(run.id, { progress: '' });
      };
      for (const state of ['waiting', 'degraded'])
        runtime.bus.subscribe(`session.${topicId}.${state}`, forget, within(scope));
      return async (signal) => {
        const seen = await activity.observe(signal);
        const run = runs.openIn(topicId);
        if (!run) return;
        if (seen?.progress !== run.progress)
          runs.update(run.id, { progress: seen?.progress ?? '', progressAt: Date.now() });
        else if (Date.now() - run.progressAt >= idleLimitMs) stopRun(runtime, run, 'idle-limit');
        return undefined;
      };
    },
  });
}
