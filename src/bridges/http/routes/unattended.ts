import { z } from 'zod';
import { messageText, topicName } from '../../../actors/inbox.js';
import type { Runtime } from '../../../actors/runtime.js';
import { recordsOf } from '../../../actors/unattended/records.js';
import { describeRun, runRequest, startRun, stopRun } from '../../../actors/unattended/runs.js';
import type { UnattendedSettings } from '../../../actors/unattended/settings.js';
import { evaluateStop } from '../../../actors/unattended/stop-gate.js';
import { Refusal } from '../../../policies/refusal.js';
import type { Run } from '../../../store/runs.js';
import { type Route, route } from '../route.js';
import { findTopic } from './topics.js';

const MAX_LISTED = 100;

export function unattendedRoutes(runtime: Runtime<UnattendedSettings & { role: string }>): Route[] {
  const { bus } = runtime;
  const { runs, findings } = recordsOf(runtime);
  const params = z.object({ id: z.string() });
  const findRun = (id: string): Run => {
    const run = runs.get(id);
    if (!run) throw new Refusal('not_found', `There is no run ${JSON.stringify(id)}.`, 404);
    return run;
  };

  return [
    route({
      method: 'POST',
      url: '/sessions/spawn',
      summary: 'Start an unattended run',
      body: runRequest,
      handle({ body, reply }) {
        // Nothing there would hold it to its time limit.
        if (runtime.config.role === 'worker')
          throw new Refusal('on_worker', 'This is a worker. Start runs on its daemon.', 409);
        return reply.code(201).send(startRun(runtime, body));
      },
    }),
    route({
      method: 'GET',
      url: '/runs',
      summary: 'List the newest runs, without their replies',
      handle: () => runs.list(MAX_LISTED).map((run) => ({ ...describeRun(runtime, run), reply: undefined })),
    }),
    route({
      method: 'GET',
      url: '/runs/:id',
      summary: 'Read one run, or wait for its end',
      params,
      query: z.object({ wait: z.stringbool().default(false) }),
      handle({ params: { id }, query, hangUp }) {
        const run = findRun(id);
        if (!query.wait || run.endedAt !== null) return describeRun(runtime, run);
        return new Promise((resolve) =>
          bus.subscribe(`run.${run.topicId}.ended`, resolve, { signal: hangUp(), max: 1 }),
        );
      },
    }),
    route({
      method: 'POST',
      url: '/runs/:id/stop',
      summary: 'Stop a run',
      params,
      handle({ params: { id } }) {
        stopRun(runtime, findRun(id), 'stopped');
        return describeRun(runtime, findRun(id));
      },
    }),
    route({
      method: 'POST',
      url: '/internal/stop-gate/evaluate',
      summary: "Judge whether a topic's agent was right to stop with this reply",
      body: z.strictObject({ topic: topicName, reply: messageText }),
      handle: ({ body, hangUp }) =>
        evaluateStop(runtime, findTopic(runtime, body.topic).id, body.reply, hangUp()),
    }),
    route({
      method: 'GET',
      url: '/topics/:topic/findings',
      summary: 'List what the sentinels and the stop gate have done in a topic, newest first',
      params: z.object({ topic: topicName }),
      handle: ({ params: { topic } }) => findings.latest(findTopic(runtime, topic).id, MAX_LISTED),
    }),
    route({
      method: 'GET',
      url: '/jobs',
      summary: 'List the jobs',
      handle: () => bus.request('jobs.list', {}),
    }),
    route({
      method: 'POST',
      url: '/jobs/:slug/run',
      summary: 'Run a job now',
      params: z.object({ slug: z.string() }),
      handle: async ({ params, reply }) => reply.code(202).send(await bus.request('jobs.run', params)),
    }),
  ];
}
