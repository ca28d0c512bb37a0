/** Judges an agent's stop, records the decision, and tells the owner of one that is doubtful but stands. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  decideStop,
  judgement,
  judgePrompt,
  MAX_CONTINUES,
  reminderText,
  type StopDecision,
} from '../../policies/stop-gate.js';
import { consult } from '../consult.js';
import type { Runtime } from '../runtime.js';
import { wantedPlacement } from '../session/placement.js';
import { gatherEvidence } from './evidence.js';
import { recordFinding, recordsOf } from './records.js';
import type { UnattendedSettings } from './settings.js';

type GateRuntime = Runtime<UnattendedSettings>;

export interface Ruling extends StopDecision {
  mode: UnattendedSettings['stopGate']['mode'];
  /** What to tell the agent, if its stop is blocked. */
  reminder?: string;
}

/** How far back evidence and continues count in a topic that is no run. */
const LOOK_BACK_MS = 60 * 60_000;

/** The file is the kill switch: it needs no restart. */
export const gateMode = ({ config, home }: GateRuntime): Ruling['mode'] =>
  existsSync(join(home, 'stop-gate.off')) ? 'off' : config.stopGate.mode;

export async function evaluateStop(
  runtime: GateRuntime,
  topicId: number,
  reply: string,
  signal: AbortSignal,
): Promise<Ruling> {
  const mode = gateMode(runtime);
  if (mode === 'off') return { mode, decision: 'allow', ground: 'off' };
  const { runs, findings } = recordsOf(runtime);
  const run = runs.openIn(topicId);
  const since = run?.startedAt ?? Date.now() - LOOK_BACK_MS;
  const continues = findings.since(topicId, 'stop-gate', since).filter(({ action }) => action === 'continue');
  const judged: StopDecision =
    continues.length >= MAX_CONTINUES
      ? { decision: 'force_allow', ground: 'ceiling' }
      : await judge(runtime, topicId, since, reply, signal);

  const { decision, ground, evidence } = judged;
  const isBlocked = decision === 'continue' && mode === 'enforce';
  const action = decision === 'continue' && !isBlocked ? 'would_continue' : decision;
  const reason = evidence ? `${ground}: ${evidence}` : ground;
  recordFinding(runtime, { topicId, sentinel: 'stop-gate', action, reason });
  if (action === 'would_continue') notify(runtime, topicId, `seems to have stopped early (${reason})`);
  if (action === 'escalate')
    notify(runtime, topicId, 'has stopped, and it is unclear whether its work is done');
  return { mode, ...judged, ...(isBlocked && { reminder: reminderText(judged) }) };
}

async function judge(
  runtime: GateRuntime,
  topicId: number,
  since: number,
  reply: string,
  signal: AbortSignal,
): Promise<StopDecision> {
  const { workspace, framework } = wantedPlacement(runtime, topicId);
  const evidence = await gatherEvidence(workspace, since);
  const goal = runtime.store.messages.lastPlaced(topicId)?.text.slice(0, 8000) ?? '';
  const prompt = judgePrompt({ goal, lastWords: reply.slice(-8000), ...evidence });
  const { timeoutMs } = runtime.config.stopGate;
  const asking = { topicId, prompt, caller: 'stop-gate', model: 'fast', framework, timeoutMs };
  return decideStop(await consult(runtime, asking, judgement, signal), evidence);
}

function notify(runtime: GateRuntime, topicId: number, what: string): void {
  const { enabled, unattendedOnly, cooldownMs } = runtime.config.monitoring.notifyOnStop;
  const { runs, findings } = recordsOf(runtime);
  const run = runs.openIn(topicId);
  if (!enabled || (unattendedOnly && !run)) return;
  const recent = findings.since(topicId, 'stop-gate', Date.now() - cooldownMs);
  if (recent.some(({ action }) => action === 'notify')) return;
  const text = `${runtime.store.topics.get(topicId).name} ${what}.${run ? ` Goal: ${run.goal}` : ''}`;
  recordFinding(runtime, { topicId, sentinel: 'stop-gate', action: 'notify', reason: what });
  runtime.bus.publish('notice.post', { text });
}
