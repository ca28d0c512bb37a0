/**
 * Ends a shell command that is stuck, so that its agent can go on. It must have done nothing for long, and a model
 * must agree. Only processes that descend from the agent and bear its pane's mark are signalled.
 */
import type { Rung } from '../../machines/sentinel.js';
import { duration } from '../../policies/duration.js';
import { commandVerdict, watchdogPrompt } from '../../policies/triage.js';
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { listProcesses, withDescendants } from '../../terminal/processes.js';
import { consult } from '../consult.js';
import type { Runtime } from '../runtime.js';
import { Activity, type Observation } from './activity.js';
import { recordFinding, recordsOf, tellPerson } from './records.js';
import { sentinel } from './sentinel.js';
import type { UnattendedSettings } from './settings.js';

/** An agent that runs the same command yet again means to. */
const MAX_LADDERS = 3;
/** A command that was spared is judged again when it has been quiet this many times as long. */
const PATIENCE_GROWTH = 4;

export function watchdogSentinel(runtime: Runtime<UnattendedSettings>, topic: Topic): WorkerSpec {
  const { checkMs, quietMs } = runtime.config.sentinels.watchdog;
  const topicId = topic.id;

  return sentinel(runtime, {
    name: 'watchdog',
    topicId,
    checkMs,
    start(scope) {
      const activity = new Activity(runtime, topicId, scope);
      let spared = { progress: '', untilMs: 0 };
      return async (signal) => {
        const seen = await activity.observe(signal);
        const [message] = runtime.store.messages.running(topicId);
        if (!seen?.commands.length || !message) return;
        if (seen.quietMs < (seen.progress === spared.progress ? spared.untilMs : quietMs)) return;
        spared = { progress: seen.progress, untilMs: seen.quietMs * PATIENCE_GROWTH };

        const command =
          seen.calls.findLast(({ kind }) => kind === 'shell')?.summary ?? seen.commands.at(-1)?.name;
        const prompt = watchdogPrompt(seen.quietMs, {
          command,
          processes: seen.commands.slice(-20).map(({ argv }) => argv.join(' ').slice(0, 200)),
          screen: seen.sight.screen.lines.filter(Boolean),
        });
        const { framework } = seen.session;
        const asking = { topicId, prompt, caller: 'watchdog', model: 'fast', framework };
        const verdict = await consult(runtime, asking, commandVerdict, signal);
        if (verdict?.stuck === false || !(await activity.isUnchanged(seen, signal))) return;

        const subject = `The command ${JSON.stringify(command)}`;
        const fact = `${subject} has done nothing for ${duration(seen.quietMs)}`;
        const ladders = recordsOf(runtime)
          .findings.since(topicId, 'watchdog', message.createdAt)
          .filter(({ action, reason }) => action === 'SIGINT' && reason.startsWith(subject)).length;
        const key = `watchdog:${message.id}:${subject}`;
        if (!verdict || ladders >= MAX_LADDERS) {
          const why = verdict
            ? `it has been ended ${ladders} times`
            : 'no model could say whether it is stuck';
          const text = `${fact}. It is left running, as ${why}. Send /interrupt to stop it.`;
          return void tellPerson(runtime, topicId, text, `${key}:left`);
        }
        const reason = `${fact}: ${verdict.reason.slice(0, 300)}`;
        tellPerson(runtime, topicId, `${reason}. It is being ended.`, key);
        return ladder(runtime, topic, seen, reason);
      };
    },
  });
}

function ladder(
  runtime: Runtime<UnattendedSettings>,
  topic: Topic,
  seen: Observation,
  reason: string,
): Rung[] {
  const { graceMs } = runtime.config.sentinels.watchdog;
  let family = seen.commands;
  const rung = (action: NodeJS.Signals | 'restart', share: number): Rung => ({
    graceMs: graceMs * share,
    async take() {
      const ours = (await listProcesses(runtime.home)).filter(({ pane }) => pane === seen.session.pane);
      // A pid alone could by now be another process's.
      const left = ours.filter((entry) =>
        family.some(({ pid, startedAt }) => pid === entry.pid && startedAt === entry.startedAt),
      );
      family = withDescendants(left, ours);
      if (family.length === 0) return false;
      recordFinding(runtime, { topicId: topic.id, sentinel: 'watchdog', action, reason });
      if (action === 'restart') runtime.bus.publish(`topic.${topic.id}.restart`, { topic: topic.name });
      else for (const { pid } of family) send(pid, action);
      return true;
    },
  });
  return [rung('SIGINT', 1), rung('SIGTERM', 2 / 3), rung('SIGKILL', 1 / 3), rung('restart', 0)];
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone already, or the next rung will find it.
  }
}
