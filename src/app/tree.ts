/** The supervision tree. A part depends only on those before it, which is what `rest_for_one` relies on. */
import { approvals } from '../actors/approvals.js';
import { commandRunner } from '../actors/commands/runner.js';
import { inbox } from '../actors/inbox.js';
import type { Runtime } from '../actors/runtime.js';
import { session } from '../actors/session/index.js';
import { spareSession } from '../actors/session/spare.js';
import { waker } from '../actors/waker.js';
import { type HttpOptions, httpBridge } from '../bridges/http/index.js';
import { approvalRoutes } from '../bridges/http/routes/approvals.js';
import { systemRoutes } from '../bridges/http/routes/system.js';
import { topicRoutes } from '../bridges/http/routes/topics.js';
import { Leases } from '../store/leases.js';
import type { Topic } from '../store/topics.js';
import { type SupervisorSpec, supervisor } from '../supervisors/index.js';
import type { Config } from './config.js';
import { capabilitiesPart } from './parts/capabilities.js';
import { clusterPart } from './parts/cluster.js';
import { feedbackPart } from './parts/feedback.js';
import { inspectorPart } from './parts/inspector.js';
import { operationsPart } from './parts/operations.js';
import type { Contribution } from './parts/part.js';
import { peersPart } from './parts/peers.js';
import { providersPart } from './parts/providers.js';
import { routingPart } from './parts/routing.js';
import { telegramPart } from './parts/telegram.js';
import { unattendedPart } from './parts/unattended.js';

const BUDGET = { intensity: 5, period: 5000 };

export function rootTree(runtime: Runtime<Config>, http: Omit<HttpOptions, 'routes'>): SupervisorSpec {
  const parts = [
    operationsPart,
    providersPart,
    telegramPart,
    routingPart,
    unattendedPart,
    inspectorPart,
    feedbackPart,
    peersPart,
    clusterPart,
    capabilitiesPart,
  ].map((part) => part(runtime));
  const under = (place: 'core' | 'providers' | 'sentinels' | 'bridges') =>
    parts.flatMap((part) => part[place] ?? []);
  const routes = [
    ...systemRoutes,
    ...topicRoutes,
    ...approvalRoutes,
    ...parts.flatMap((part) => part.routes ?? []),
  ];
  const leases = new Leases(runtime.store.db);
  const runsHere = (topicId: number): boolean => !runtime.node || leases.get(topicId)?.node === runtime.node;
  return supervisor({
    id: 'root',
    strategy: 'rest_for_one',
    ...BUDGET,
    children: [
      supervisor({
        id: 'core',
        ...BUDGET,
        children: [inbox(runtime), commandRunner(runtime), approvals(runtime), ...under('core')],
      }),
      supervisor({
        id: 'providers',
        ...BUDGET,
        children: [...(runtime.config.pool.size > 0 ? [spareSession(runtime)] : []), ...under('providers')],
      }),
      supervisor({ id: 'topics', strategy: 'dynamic' }),
      supervisor({
        id: 'sentinels',
        ...BUDGET,
        children: [
          waker(runtime, 'root/topics', runsHere, (topic) => topicTree(runtime, topic, parts)),
          ...under('sentinels'),
        ],
      }),
      supervisor({
        id: 'bridges',
        ...BUDGET,
        children: [httpBridge(runtime, { ...http, routes }), ...under('bridges')],
      }),
    ],
  });
}

/** Temporary, so that one topic's failures never spend a budget that others share. The waker brings it back. */
function topicTree(runtime: Runtime<Config>, topic: Topic, parts: Contribution[]): SupervisorSpec {
  return supervisor({
    id: `topic:${topic.name.replace(/[%/]/g, encodeURIComponent)}`,
    restart: 'temporary',
    autoShutdown: 'any_significant',
    ...BUDGET,
    children: [session(runtime, topic), ...parts.flatMap((part) => part.topic?.(topic) ?? [])],
  });
}
