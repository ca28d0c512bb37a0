import { route } from '../../bridges/http/route.js';
import { natsBridge, natsWorker } from '../../bridges/nats/index.js';
import type { Part } from './part.js';

const drain = route({
  method: 'POST',
  url: '/worker/drain',
  summary: "Hand this worker's topics over between turns, and stop it",
  handle: ({ runtime }) => runtime.bus.request('worker.drain', {}),
});

const list = route({
  method: 'GET',
  url: '/workers',
  summary: 'List the workers that hold a lease',
  handle: ({ runtime }) => runtime.workers.list(),
});

export const clusterPart: Part = (runtime) => {
  if (runtime.config.role === 'worker') return { core: [natsWorker(runtime)], routes: [drain] };
  return runtime.config.nats.url ? { bridges: [natsBridge(runtime)], routes: [list] } : {};
};
