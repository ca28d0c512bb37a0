import { Readable } from 'node:stream';
import { z } from 'zod';
import { incomingMessage, topicName } from '../../../actors/inbox.js';
import type { Runtime } from '../../../actors/runtime.js';
import { describeTurn, turnEnded } from '../../../actors/turns.js';
import { Refusal } from '../../../policies/refusal.js';
import { parseInput } from '../../parse.js';
import { COMMIT } from '../../public-commands.js';
import { route } from '../route.js';

const params = z.object({ topic: topicName });
const waitQuery = z.object({ wait: z.stringbool().default(false) });
const keyHeader = z.object({ 'idempotency-key': incomingMessage.shape.key });

export const topicRoutes = [
  route({
    method: 'POST',
    url: '/topics/:topic/messages',
    summary: 'Send a message or a command',
    params,
    query: waitQuery,
    body: incomingMessage.omit({ topic: true, key: true }),
    async handle({ params: { topic }, query, body, runtime, request, reply, hangUp }) {
      const key = parseInput(keyHeader, request.headers)['idempotency-key'];
      const { id } = await runtime.bus.request('message.accept', { ...body, topic, key }, COMMIT);
      if (query.wait) return describeTurn(await turnEnded(runtime, id, hangUp()), topic);
      return reply.code(202).send({ id });
    },
  }),
  route({
    method: 'GET',
    url: '/topics/:topic/messages',
    summary: "List a topic's messages, oldest first",
    params,
    query: z.object({ after: z.string().optional() }),
    handle({ params: { topic }, query: { after }, runtime, reply }) {
      const afterSeq = after === undefined ? 0 : findMessage(runtime, topic, after).seq;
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
