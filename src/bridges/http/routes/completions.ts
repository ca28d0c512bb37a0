import { complete, completionInput } from '../../../actors/completions/complete.js';
import { readUsage } from '../../../actors/completions/usage.js';
import { ProviderError } from '../../../frameworks/worker.js';
import { type Route, route } from '../route.js';

export const completionRoutes = (): Route[] => [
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
    url: '/usage',
    summary: "Usage windows, SDK credit, and the last hour's tokens and latency",
    handle: ({ runtime }) => readUsage(runtime),
  }),
];
