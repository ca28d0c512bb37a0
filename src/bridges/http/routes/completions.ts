import { z } from 'zod';
import { capabilitiesOf } from '../../../actors/completions/adapters.js';
import { complete, completionInput } from '../../../actors/completions/complete.js';
import type { Pool } from '../../../actors/completions/pool.js';
import { readUsage } from '../../../actors/completions/usage.js';
import { ProviderError } from '../../../frameworks/worker.js';
import { type Route, route } from '../route.js';

export const completionRoutes = (pools: Pool[], canaryReports: () => unknown): Route[] => [
  route({
    method: 'POST',
    url: '/completions',
    summary: 'Answer one prompt, with no tools and no history',
    body: completionInput,
    handle: ({ body, runtime, reply, hangUp }) =>
      complete(runtime, { ...body, caller: 'http' }, hangUp()).catch((error: unknown) => {
        if (error instanceof ProviderError && error.resetsAt)
          reply.header('retry-after', Math.max(1, Math.ceil((error.resetsAt - Date.now()) / 1000)));
        throw error;
      }),
  }),
  route({
    method: 'GET',
    url: '/pool',
    summary: 'The REPL pool and its slots',
    handle: () => pools.find(({ adapter }) => adapter.standing)?.view(),
  }),
  route({
    method: 'GET',
    url: '/adapters',
    summary: 'The adapters, or those that have a capability',
    query: z.object({ capability: z.string().optional() }),
    handle: ({ query: { capability }, runtime }) =>
      pools
        .map((pool) => ({
          name: pool.adapter.name,
          framework: pool.adapter.framework,
          available: pool.size > 0 && runtime.installations.isInstalled(pool.adapter.framework),
          capabilities: capabilitiesOf(pool.adapter),
          ...pool.view(),
        }))
        .filter(({ capabilities }) => capability === undefined || capabilities.includes(capability)),
  }),
  route({ method: 'GET', url: '/canaries', summary: 'What each canary found last', handle: canaryReports }),
  route({
    method: 'GET',
    url: '/usage',
    summary: "Usage windows, SDK credit, and the last hour's tokens and latency",
    handle: ({ runtime }) => readUsage(runtime),
  }),
];
