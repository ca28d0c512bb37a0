/** What the inspector reads and does, beyond the routes that every client has. */

import { z } from 'zod';
import { topicName } from '../../../actors/inbox.js';
import { Feeds, type Viewer } from '../../../actors/inspector/feeds.js';
import { watchMetrics } from '../../../actors/inspector/metrics.js';
import type { Recorder } from '../../../actors/inspector/recorder.js';
import { redactorOf } from '../../../actors/inspector/redaction.js';
import { Terminals } from '../../../actors/inspector/terminals.js';
import type { Runtime } from '../../../actors/runtime.js';
import { describeTree, prepareRestart, wholeTree } from '../../../actors/supervision.js';
import { Refusal } from '../../../policies/refusal.js';
import { VERSION } from '../../../policies/version.js';
import { Activity } from '../../../store/activity.js';
import { openEventStream } from '../event-stream.js';
import { describeApi } from '../openapi.js';
import { type Exchange, type Route, route } from '../route.js';
import { findTopic } from './topics.js';

const MAX_STREAMS = 32;
const STREAM = { method: 'GET', produces: 'text/event-stream' } as const;
const viewerParams = z.object({ viewer: z.uuid() });

export function inspectorRoutes(runtime: Runtime, recorder: Recorder): Route[] {
  const { store } = runtime;
  const redactor = redactorOf(runtime);
  const feeds = new Feeds(runtime, recorder, redactor);
  const terminals = new Terminals(runtime);
  const metrics = watchMetrics(runtime);

  let streams = 0;
  const admit = ({ reply, hangUp }: Exchange<unknown, unknown, unknown>): Viewer<unknown> => {
    if (streams >= MAX_STREAMS)
      throw new Refusal('too_many_viewers', `The inspector serves ${MAX_STREAMS} streams at a time.`, 429);
    const signal = hangUp();
    signal.throwIfAborted();
    streams++;
    signal.addEventListener('abort', () => streams--);
    const fail = (err: unknown): void => {
      runtime.log.error({ err }, "an inspector's stream failed");
      reply.raw.destroy();
    };
    return { send: openEventStream(reply), signal, fail };
  };

  return [
    route({
      ...STREAM,
      url: '/inspector/system',
      summary: 'Follow the tree, what is degraded, sessions, approvals and the bus, redacted',
      handle: (exchange) => feeds.system(() => wholeTree(runtime, exchange.root), admit(exchange)),
    }),
    route({
      ...STREAM,
      url: '/inspector/actors',
      summary: "Follow one machine's chart, state and redacted context, or every machine's",
      query: z.object({ path: z.string().optional() }),
      handle: (exchange) => feeds.actors(exchange.query.path, admit(exchange)),
    }),
    route({
      ...STREAM,
      url: '/inspector/terminal',
      summary: "Follow a topic's terminal",
      query: z.object({ topic: topicName }),
      async handle(exchange) {
        const topic = findTopic(runtime, exchange.query.topic);
        await terminals
          .show(topic, terminals.paneOf(topic), admit(exchange))
          .finally(() => exchange.reply.raw.end());
      },
    }),
    route({
      method: 'POST',
      url: '/inspector/terminal/:viewer/takeover',
      summary: 'Take the keyboard from the session, or give it back',
      params: viewerParams,
      body: z.strictObject({ held: z.boolean() }),
      handle({ params, body }) {
        terminals.takeOver(params.viewer, body.held);
        return body;
      },
    }),
    route({
      method: 'POST',
      url: '/inspector/terminal/:viewer/keys',
      summary: 'Type into a terminal that has been taken over',
      params: viewerParams,
      body: z.strictObject({ keys: z.string().max(65_536) }),
      handle({ params, body }) {
        terminals.type(params.viewer, body.keys);
        return {};
      },
    }),
    route({
      method: 'GET',
      url: '/inspector/turns',
      summary: 'When the newest turns began and ended',
      handle: () => new Activity(store.db).turnTimes(200),
    }),
    route({
      method: 'POST',
      url: '/tree/restart',
      summary: 'Shut a child down and start it again, which spends no restart budget',
      body: z.strictObject({ path: z.string() }),
      handle({ body, root, reply }) {
        // Only once the answer has gone, since the child may be this bridge.
        reply.raw.once('close', prepareRestart(root, body.path));
        return reply.code(202).send(body);
      },
    }),
    route({
      method: 'GET',
      url: '/metrics',
      summary: 'Counters and gauges, for Prometheus',
      produces: 'text/plain',
      handle: ({ root, reply }) =>
        reply.type('text/plain; version=0.0.4; charset=utf-8').send(metrics(describeTree(root.tree()))),
    }),
    route({
      method: 'GET',
      url: '/openapi.json',
      summary: 'This API, as OpenAPI 3.1',
      handle: ({ routes }) => describeApi(routes, VERSION),
    }),
  ];
}
