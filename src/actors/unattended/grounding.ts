/** Two sentinels that see to it that an agent knows where it is: at its start, and after a compaction. Neither blocks. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { frameworks } from '../../frameworks/index.js';
import { INSTRUCTIONS } from '../../frameworks/instructions.js';
import type { Session } from '../../store/sessions.js';
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { recordFinding, recordsOf } from './records.js';
import type { UnattendedSettings } from './settings.js';

/** A CLI writes its transcript some time after its hooks, and reading it should not compete with the reply. */
const TRANSCRIPT_LAG_MS = 1000;

/** Checks each conversation once, after its first reply. */
export function instructionsVerifier(runtime: Runtime<UnattendedSettings>, topic: Topic): WorkerSpec {
  return {
    id: 'instructions-sentinel',
    start(scope) {
      let checked = runtime.store.sessions.get(topic.id)?.transcript;
      const check = scope.guard(async (session: Session) => {
        await pause(TRANSCRIPT_LAG_MS);
        await verify(runtime, topic, session);
      });
      runtime.bus.subscribe(
        `agent.${topic.id}.replied`,
        () => {
          const session = runtime.store.sessions.get(topic.id);
          if (!session?.transcript || session.transcript === checked) return;
          checked = session.transcript;
          check(session);
        },
        within(scope),
      );
    },
  };
}

async function verify(runtime: Runtime<UnattendedSettings>, topic: Topic, session: Session): Promise<void> {
  const { framework, transcript, workspace } = session;
  if (!transcript || !existsSync(transcript)) return;
  const { expect } = runtime.config.sentinels.instructions;
  const loaded = new Set<string>();
  for await (const path of INSTRUCTIONS[framework].loaded(transcript)) loaded.add(path);
  const missing = (expect.length > 0 ? expect : [INSTRUCTIONS[framework].file]).filter(
    (wanted) => ![...loaded].some((path) => path.includes(wanted)),
  );
  const record = (action: string, reason: string): void =>
    recordFinding(runtime, { topicId: topic.id, sentinel: 'instructions', action, reason });
  if (missing.length === 0) return record('loaded', [...loaded].join(', '));

  const text = `${frameworks[framework].title} has not loaded ${missing.join(' or ')} in ${workspace}.`;
  record('missing', text);
  // A project that has no instructions for any CLI is not worth a message.
  const present = Object.values(INSTRUCTIONS).find(({ file }) => existsSync(join(workspace, file)));
  if (!present && expect.length === 0) return;
  const warned = warnings.get(runtime) ?? new Set();
  if (!warned.has(text))
    runtime.bus.publish('notice.post', { text: `${text} It works without those instructions.` });
  warnings.set(runtime, warned.add(text));
}

/** The owner hears each warning once from a daemon, however many conversations share its cause. */
const warnings = new WeakMap<Runtime, Set<string>>();

export function regrounder(runtime: Runtime, topic: Topic): WorkerSpec {
  const reground = (): void => {
    const session = runtime.store.sessions.get(topic.id);
    if (!session) return;
    const file = join(session.workspace, INSTRUCTIONS[session.framework].file);
    const run = recordsOf(runtime).runs.openIn(topic.id);
    const text = [
      `Your context was compacted, so your memory of this conversation is a summary. You work in ${session.workspace}.`,
      existsSync(file) && `The instructions in ${file} still hold.`,
      run && `You are running unattended, with this goal: ${run.goal}`,
      'Check the files before you rely on a detail, and do not redo finished work.',
    ].filter(Boolean);
    runtime.bus.publish(`topic.${topic.id}.remind`, { text: text.join(' ') });
    recordFinding(runtime, {
      topicId: topic.id,
      sentinel: 'regrounding',
      action: 'remind',
      reason: 'compacted',
    });
  };
  return {
    id: 'regrounding-sentinel',
    start: (scope) => void runtime.bus.subscribe(`agent.${topic.id}.compacted`, reground, within(scope)),
  };
}
