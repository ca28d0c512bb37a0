/** Starts, stops and describes unattended runs. A run is one message in a topic of its own, with limits. */
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { frameworkName } from '../../frameworks/index.js';
import { PERMISSION_MODES } from '../../policies/permissions.js';
import { Refusal } from '../../policies/refusal.js';
import type { Run, RunOutcome } from '../../store/runs.js';
import { enqueue } from '../enqueue.js';
import { messageText, topicName } from '../inbox.js';
import type { Runtime } from '../runtime.js';
import { describeTurn, endTurn, type Turn } from '../turns.js';
import { recordsOf } from './records.js';
import { minutes, type UnattendedSettings } from './settings.js';

const MAX_GOAL = 500;

export const runRequest = z.strictObject({
  prompt: messageText,
  /** What reports call it. By default, the start of the prompt. */
  goal: z.string().trim().min(1).max(MAX_GOAL).optional(),
  framework: frameworkName.optional(),
  model: z.string().min(1).max(200).optional(),
  /** A name from the config's `workspaces`. */
  workspace: z.string().optional(),
  permissions: z.enum(PERMISSION_MODES).optional(),
  timeLimitMinutes: minutes.optional(),
  idleLimitMinutes: minutes.optional(),
  reportTo: topicName.optional(),
});
export type RunRequest = z.infer<typeof runRequest>;

export interface RunView
  extends Pick<Run, 'id' | 'topicId' | 'goal' | 'job' | 'startedAt' | 'deadline' | 'endedAt'>,
    Pick<Turn, 'topic' | 'reply' | 'error'> {
  status: 'running' | RunOutcome;
}

declare module '../../bus/index.js' {
  interface Subjects {
    'run.*.started': RunView;
    'run.*.ended': RunView;
  }
}

export function describeRun({ store }: Runtime, run: Run): RunView {
  const { id, topicId, goal, job, startedAt, deadline, endedAt } = run;
  const topic = store.topics.get(topicId).name;
  const message = store.messages.get(id);
  const { reply = null, error = null } = message ? describeTurn(message, topic) : {};
  const status = (endedAt !== null && run.outcome) || 'running';
  return { id, topic, topicId, goal, job, status, startedAt, deadline, endedAt, reply, error };
}

/** Refuses a model or a workspace that a run could not have. */
export function checkRun({ config, installations }: Runtime, request: Omit<RunRequest, 'prompt'>): void {
  const { framework = config.framework, model, workspace } = request;
  if (model) installations.checkModel(framework, model);
  if (workspace !== undefined && !Object.hasOwn(config.workspaces, workspace))
    throw new Refusal(
      'unknown_workspace',
      `${JSON.stringify(workspace)} is not among the config's workspaces.`,
    );
}

/** `onCreated` is part of the commit that creates the run. */
export function startRun(
  runtime: Runtime<UnattendedSettings>,
  request: RunRequest,
  job?: { slug: string; onCreated(id: string): void },
): RunView {
  const { store, bus, config } = runtime;
  const { runs } = recordsOf(runtime);
  checkRun(runtime, request);
  if (runs.open().length >= config.runs.maxOpen)
    throw new Refusal('too_many_runs', `${config.runs.maxOpen} runs are open already (runs.maxOpen).`, 429);

  const { prompt, framework = config.framework, model = null, permissions = null, reportTo = null } = request;
  const { timeLimitMinutes, idleLimitMinutes } = { ...config.runs, ...request };
  const workspace = request.workspace === undefined ? null : (config.workspaces[request.workspace] ?? null);
  const name = `${job ? `job-${job.slug}` : 'run'}-${randomBytes(5).toString('hex')}`;
  const startedAt = Date.now();
  const run = store.transaction(() => {
    const topic = store.topics.ensure(name);
    store.topics.update(topic.id, { framework, model, workspace, permissions });
    const id = enqueue(runtime, topic, prompt);
    runs.add({
      topicId: topic.id,
      id,
      goal: (request.goal ?? prompt.trim().slice(0, MAX_GOAL)).toWellFormed(),
      job: job?.slug ?? null,
      reportTo,
      startedAt,
      deadline: startedAt + Math.ceil(timeLimitMinutes * 60_000),
      idleLimitMs: Math.ceil(idleLimitMinutes * 60_000),
    });
    job?.onCreated(id);
    return describeRun(runtime, runs.get(id) as Run);
  });
  bus.publish(`run.${run.topicId}.started`, run);
  return run;
}

/** The first reason stands. The run ends when its turn has. */
export function stopRun(runtime: Runtime, { id, topicId, outcome: earlier }: Run, outcome: RunOutcome): void {
  const { store, bus } = runtime;
  store.transaction(() => {
    if (!store.messages.update(id, { stopAsked: 'end' })) return;
    recordsOf(runtime).runs.update(id, { outcome: earlier ?? outcome });
    if (store.messages.get(id)?.status === 'queued') endTurn(runtime, id, { status: 'interrupted' });
    bus.publish(`topic.${topicId}.changed`, { topic: store.topics.get(topicId).name });
  });
}
