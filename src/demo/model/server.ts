/**
 * Serves a script on a free loopback port: the Messages API at /v1/messages and the Responses API at
 * /v1/responses. Any credential is accepted. A script that throws, or a request that cannot be read, is refused
 * as a bad request that carries the cause, so it shows in the CLI at once. `close` cuts off open requests.
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messages } from './messages.js';
import { responses } from './responses.js';
import type { ModelAnswer, Script, TokenUsage } from './script.js';
import type { Refusal, WireFormat } from './wire.js';

export interface ScriptedModel {
  /** The origin, without `/v1`. */
  url: string;
  close(): Promise<void>;
}

const FORMATS = new Map<string, WireFormat>([
  ['POST /v1/messages', messages],
  ['POST /v1/responses', responses],
]);

// Small and fixed, so that a CLI compacts only when a script reports a full context.
const DEFAULT_USAGE: TokenUsage = { input: 100, cached: 0, output: 20 };

export async function startModel(script: Script): Promise<ScriptedModel> {
  // Idle connections stay open: closing one races with the CLI's next request, which is not retried.
  const server = createServer({ noDelay: true, keepAliveTimeout: 0 }, (request, response) => {
    const format = FORMATS.get(`${request.method} ${request.url?.split('?')[0]}`);
    if (!format) {
      response.writeHead(404).end();
      return;
    }
    serve(script, format, request, response).catch((cause: unknown) => {
      refuse(response, format.refuse({ error: 'bad-request' }, `The scripted model failed: ${cause}`));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function serve(
  script: Script,
  format: WireFormat,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const hangUp = new AbortController();
  response.on('close', () => {
    if (!response.writableEnded) hangUp.abort();
  });
  const { headers } = request;
  const body = await text(request);
  const { question, sideAnswer } = format.read(JSON.parse(body), headers);
  const answer: ModelAnswer =
    sideAnswer ?? (await script({ ...question, body, headers, signal: hangUp.signal }));

  if ('error' in answer) {
    if (answer.error === 'disconnect') return void response.destroy();
    const refusal = format.refuse(answer, `Scripted ${answer.error} error`);
    refuse(response, { ...refusal, headers: { ...refusal.headers, ...answer.headers } });
    return;
  }
  const frames = format
    .stream(answer, { ...DEFAULT_USAGE, ...answer.usage }, question)
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream', ...answer.headers }).end(frames.join(''));
}

function refuse(response: ServerResponse, { status, headers, body }: Refusal): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
