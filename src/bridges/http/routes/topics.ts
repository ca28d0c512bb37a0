import { Readable } from 'node:stream';
import { z } from 'zod';
import { incomingMessage, topicName } from '../../../actors/inbox.js';
import type { Runtime } from '../../../actors/runtime.js';
import { frameworkOf } from '../../../actors/session/placement.js';
import { describeTurn, turnEnded } from '../../../actors/turns.js';
import { Refusal } from '../../../policies/refusal.js';
import { Activity } from '../../../store/activity.js';
import type { Topic } from '../../../store/topics.js';
import { parseInput } from '../../parse.js';
import { acceptMessage } from '../../public-commands.js';
import { route } from '../route.js';

const params = z.object({ topic: topicName });
const waitQuery = z.object({ wait: z.stringbool().default(false) });
const keyHeader = z.object({ 'idempotency-key': incomingMessage.shape.key });

const pageSize = z.coerce.number().int().min(1).max(500);

export interface TopicView {
  id: number;
  name: string;
  framework: string;
  /** The one that the CLI says it runs, or else the one asked for. */
  model: string | null;
  state: string;
  /** Messages that the agent has yet to finish. */
  open: number;
}

export const topicRoutes = [
  route({
    method: 'GET',
    url: '/topics',
    summary: 'List the topics, newest first',
    query: z.object({ limit: pageSize.default(100), before: z.coerce.number().int().optional() }),
    handle: ({ query: { limit, before }, runtime }) =>
      new Activity(runtime.store.db).topics(limit, before).map((topic) => describeTopic(runtime, topic)),
  }),
  route({
    method: 'GET',
    url: '/topics/:topic',
    summary: 'Read one topic',
    params,
    handle: ({ params, runtime }) => describeTopic(runtime, findTopic(runtime, params.topic)),
  }),
  route({
    method: 'POST',
    url: '/topics/:topic/messages',
    summary: 'Send a message or a command',
    params,
    query: waitQuery,
    body: incomingMessage.omit({ topic: true, key: true }),
    async handle({ params: { topic }, query, body, runtime, request, reply, hangUp }) {
      const key = parseInput(keyHeader, request.headers)['idempotency-key'];
      const { id } = await acceptMessage(runtime.bus, { ...body, topic, key });
      if (query.wait) return describeTurn(await turnEnded(runtime, id, hangUp()), topic);
      return reply.code(202).send({ id });
    },
  }),
  route({
    method: 'GET',
    url: '/topics/:topic/messages',
    summary: "List a topic's messages, oldest first",
    params,
    query: z.object({ after: z.string().optional(), last: pageSize.optional() }),
    handle({ params: { topic }, query: { after, last }, runtime, reply }) {
      const afterSeq = Math.max(
        after === undefined ? 0 : findMessage(runtime, topic, after).seq,
        last === undefined ? 0 : new Activity(runtime.store.db).seqBeforeLast(topic, last),
      );
      return reply.type('application/json').send(Readable.from(listAsJson(runtime, topic, afterSeq)));
    },
  }),
  route({
    method: 'GET',
    url: '/topics/:topic/messages/:id',
    summary: 'Read one message',
    params: params.extend({ id: z.string() }),
    query: waitQuery,
    async handle({ params: { topic, id }, query, runtime, hangUp }) {
      const message = findMessage(runtime, topic, id);
      return describeTurn(query.wait ? await turnEnded(runtime, id, hangUp()) : message, topic);
    },
  }),
  route({
    method: 'POST',
    url: '/topics/:topic/attach',
    summary: "Wake a topic's session, and give the command that attaches to its terminal",
    params,
    handle: ({ params, runtime, hangUp }) =>
      runtime.bus.request('topic.attach', params, { timeout: 120_000, signal: hangUp() }),
  }),
];

export function findTopic({ store }: Runtime, name: string): Topic {
  const topic = store.topics.named(name);
  if (topic) return topic;
  throw new Refusal('not_found', `There is no topic ${JSON.stringify(name)}.`, 404);
}

function describeTopic(runtime: Runtime, { id, name, model }: Topic): TopicView {
  const session = runtime.sessions.of(id);
  const last = runtime.store.sessions.get(id);
  const framework = session?.framework ?? frameworkOf(runtime, name);
  return {
    id,
    name,
    framework,
    model: session?.model ?? model ?? (last?.framework === framework ? last.model : null),
    state: session?.state ?? 'asleep',
    open: runtime.store.messages.countOpen(id),
  };
}

function findMessage({ store }: Runtime, topic: string, id: string) {
  const message = store.messages.get(id);
  if (message && message.topicId === store.topics.named(topic)?.id) return message;
  throw new Refusal('not_found', `This topic has no message ${JSON.stringify(id)}.`, 404);
}

/** A page at a time, so that a long topic is never in memory whole. */
function* listAsJson({ store }: Runtime, topic: string, afterSeq: number): Generator<string> {
  const topicId = store.topics.named(topic)?.id ?? 0;
  let opening = '[';
  for (let page = store.messages.page(topicId, afterSeq, 50); page.length > 0; opening = ',') {
    yield opening + page.map((message) => JSON.stringify(describeTurn(message, topic))).join();
    page = store.messages.page(topicId, page.at(-1)?.seq ?? 0, 50);
  }
  yield opening === '[' ? '[]' : ']';
}
