/** Stall triage: when a turn has made no progress for long, finds out why, and has the session mend it. */
import { duration } from '../../policies/duration.js';
import {
  climb,
  type Diagnosis,
  diagnose,
  diagnoseWithoutModel,
  diagnosis,
  LOOP_MS,
  lastOf,
  type Symptoms,
  triagePrompt,
} from '../../policies/triage.js';
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { consult } from '../consult.js';
import type { Runtime } from '../runtime.js';
import { Activity, type Observation } from './activity.js';
import { recordFinding, recordsOf, tellPerson } from './records.js';
import { sentinel } from './sentinel.js';
import type { UnattendedSettings } from './settings.js';

const TOLD: Record<Diagnosis['action'], string> = {
  report: 'It is left as it is. Look with `coppice attach`, or send /interrupt or /restart.',
  interrupt: 'It was interrupted, and told to carry on.',
  restart: 'It was restarted, and told to carry on.',
};

export function stallSentinel(runtime: Runtime<UnattendedSettings>, topic: Topic): WorkerSpec {
  const { checkMs, quietMs, toolQuietMs } = runtime.config.sentinels.stall;
  const { bus, store } = runtime;
  const topicId = topic.id;
  const actionsSince = (at: number): string[] =>
    recordsOf(runtime)
      .findings.since(topicId, 'stall', at)
      .map(({ action }) => action);

  return sentinel(runtime, {
    name: 'stall',
    topicId,
    checkMs,
    start(scope) {
      const activity = new Activity(runtime, topicId, scope);
      return async (signal) => {
        const seen = await activity.observe(signal);
        const [message] = store.messages.running(topicId);
        if (!seen || !message || seen.quietMs < (seen.calls.length > 0 ? toolQuietMs : quietMs)) return;
        const found = await triage(runtime, seen, message.text, signal);
        if (!(await activity.isUnchanged(seen, signal))) return;
        activity.startAfresh();

        const began = Math.max(message.createdAt, activity.workedAt);
        const tried = actionsSince(began);
        const { action, summary } = climb(found, tried, actionsSince(Date.now() - LOOP_MS));
        if (action === 'report' && tried.at(-1) === 'report') return;
        const reason = `no progress for ${duration(seen.quietMs)}: ${summary.slice(0, 300)}`;
        recordFinding(runtime, { topicId, sentinel: 'stall', action, reason });
        if (action === 'interrupt') bus.publish(`topic.${topicId}.unstick`, { topic: topic.name, reason });
        if (action === 'restart') bus.publish(`topic.${topicId}.restart`, { topic: topic.name });
        const shown = action === 'report' ? `\n\n${lastOf(seen.sight.screen.lines, 15)}` : '';
        const text = `The agent made ${reason}. ${TOLD[action]}${shown}`;
        tellPerson(runtime, topicId, text, `stall:${action}:${message.id}:${began}`);
      };
    },
  });
}

async function triage(
  runtime: Runtime,
  { sight, calls, commands, quietMs, session }: Observation,
  request: string,
  signal: AbortSignal,
): Promise<Diagnosis> {
  const { lines } = sight.screen;
  const showing = sight.state === 'busy' || sight.state === 'ready' ? sight.state : 'other';
  const symptoms: Symptoms = { showing, lines, hasOpenTool: calls.length > 0 };
  const prompt = triagePrompt(quietMs, {
    request: request.slice(0, 2000),
    openTools: calls.map(({ summary }) => summary),
    processes: commands.slice(0, 20).map(({ name }) => name),
    screen: lines.filter(Boolean),
  });
  const { topicId, framework } = session;
  const asking = { topicId, prompt, caller: 'stall-triage', model: 'balanced', framework };
  return (
    diagnose(symptoms) ??
    (await consult(runtime, asking, diagnosis, signal)) ??
    diagnoseWithoutModel(symptoms)
  );
}
