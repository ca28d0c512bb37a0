/** The HTTP bridge: loopback only, JSON in and out, and a token on every route that is not marked open. */
import Fastify, { type FastifyInstance, type FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Runtime } from '../../actors/runtime.js';
import { Refusal } from '../../policies/refusal.js';
import type { Supervisor, WorkerSpec } from '../../supervisors/index.js';
import { parseInput } from '../parse.js';
import { Access, checkOrigin } from './access.js';
import { refusalOf } from './errors.js';
import type { Route } from './route.js';

export const httpSettings = z.object({
  http: z.strictObject({ port: z.int().min(0).max(65_535).default(4870) }).prefault({}),
});

export interface HttpOptions {
  routes: Route[];
  token: string;
  onListening(url: string): void;
}

// JSON can spell each byte of a 1 MiB text with six.
const MAX_BODY_BYTES = 7 * 1024 * 1024;

export function httpBridge(runtime: Runtime<z.infer<typeof httpSettings>>, options: HttpOptions): WorkerSpec {
  // Once a free port has been picked, a restarted bridge keeps it.
  let { port } = runtime.config.http;
  return {
    id: 'http',
    async start(scope) {
      const server = createServer(runtime, options, () => scope.lookup('root') as Supervisor);
      scope.defer(() => server.close());
      const url = await server.listen({ host: '127.0.0.1', port }).catch((error: NodeJS.ErrnoException) => {
        const fault = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`;
        throw new Refusal(
          'port_unavailable',
          `Port ${port} ${fault}. Set another as http.port in config.json.`,
        );
      });
      port = Number(new URL(url).port);
      options.onListening(url);
    },
  };
}

function createServer(
  runtime: Runtime,
  { routes, token }: HttpOptions,
  root: () => Supervisor,
): FastifyInstance {
  const sendError = (error: unknown, _request: unknown, reply: FastifyReply): void => {
    const refusal = refusalOf(error);
    if (!refusal && !reply.raw.destroyed) runtime.log.error({ err: error }, 'a request failed');
    const { status, code, message } =
      refusal ?? new Refusal('internal', "Something went wrong. See the daemon's log.", 500);
    void reply.code(status).send({ error: { code, message } });
  };
  const server = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    frameworkErrors: sendError,
    routerOptions: { maxParamLength: 16_384 },
  });
  server.removeContentTypeParser('text/plain');
  server.setErrorHandler(sendError);
  server.setNotFoundHandler(({ method, url }) => {
    throw new Refusal('not_found', `There is no ${method} ${url.slice(0, 200)}.`, 404);
  });

  const access = new Access(token);
  server.addHook('onRequest', ({ headers, routeOptions }, { raw }, done) => {
    checkOrigin(headers);
    const { open, accepts } = routeOptions.config as Pick<Route, 'open' | 'accepts'>;
    const expiresAt = open ? undefined : access.check(headers, accepts);
    if (expiresAt) {
      // A stream must not outlast the pass that opened it.
      const expiry = setTimeout(() => raw.destroy(), expiresAt - Date.now());
      raw.once('close', () => clearTimeout(expiry));
    }
    done();
  });

  for (const { method, url, open, accepts, params, query, body, handle } of routes) {
    server.route({
      method,
      url,
      config: { open, accepts },
      handler: async (request, reply) =>
        handle({
          params: params && parseInput(params, request.params),
          query: query && parseInput(query, request.query),
          body: body && parseInput(body, request.body ?? {}),
          runtime,
          root: root(),
          routes,
          access,
          request,
          reply,
          hangUp: () => hangUpOf(reply),
        }),
    });
  }
  return server;
}

function hangUpOf({ raw }: FastifyReply): AbortSignal {
  const connection = new AbortController();
  if (raw.destroyed) connection.abort();
  raw.once('close', () => connection.abort('the caller has gone'));
  return connection.signal;
}
