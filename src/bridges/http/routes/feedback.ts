import { z } from 'zod';
import { newReport } from '../../../actors/feedback/index.js';
import { statusChange, type Triage } from '../../../actors/feedback/triage.js';
import { topicName } from '../../../actors/inbox.js';
import { COMMIT } from '../../public-commands.js';
import { type Route, route } from '../route.js';

const params = z.object({ id: z.string() });

export const feedbackRoutes = (triage: Triage): Route[] => [
  route({
    method: 'POST',
    url: '/feedback',
    summary: 'Report a fault or a wish',
    body: newReport,
    handle: ({ body, runtime }) => runtime.bus.request('feedback.report', body, COMMIT),
  }),
  route({
    method: 'GET',
    url: '/feedback',
    summary: 'List the clusters of reports',
    handle: () => triage.list(),
  }),
  route({
    method: 'GET',
    url: '/feedback/:id',
    summary: 'Read a cluster, with its reports and dispatches',
    params,
    handle: ({ params }) => triage.show(params.id),
  }),
  route({
    method: 'POST',
    url: '/feedback/:id/status',
    summary: "Change a cluster's status",
    params,
    body: statusChange,
    handle: ({ params, body }) => triage.set(params.id, body),
  }),
  route({
    method: 'POST',
    url: '/feedback/:id/dispatch',
    summary: "Hand a cluster to a topic's agent to fix",
    params,
    body: z.strictObject({ topic: topicName }),
    handle: ({ params, body }) => triage.dispatch(params.id, body.topic),
  }),
];
