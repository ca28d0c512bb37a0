/** The NATS bridge's place in the tree. The rest of this folder is loaded only when `nats.url` is set. */
import type { Call } from '../../bus/index.js';
import { type ChildSpec, supervisor } from '../../supervisors/index.js';
import type { NatsRuntime } from './link.js';

import type { Node } from './worker/index.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** Has this worker take no new work, hand each topic over between turns, and then stop. */
    'worker.drain': Call<object, { node: string }>;
  }
}

export function natsBridge(runtime: NatsRuntime): ChildSpec {
  return {
    id: 'nats',
    start: async (scope) => (await import('./daemon/index.js')).runDaemonSide(runtime, scope),
  };
}

/** It goes before the topics, which may adopt their panes only once the lease is known to be held. */
export function natsWorker(runtime: NatsRuntime): ChildSpec {
  let node: Node;
  return supervisor({
    id: 'nats',
    strategy: 'rest_for_one',
    intensity: 5,
    children: [
      {
        id: 'link',
        async start(scope) {
          node = (await import('./worker/index.js')).serveDaemon(runtime, scope);
        },
      },
      {
        id: 'lease',
        start: async (scope) => (await import('./worker/lease.js')).holdLease(runtime, scope, node),
      },
    ],
  });
}
