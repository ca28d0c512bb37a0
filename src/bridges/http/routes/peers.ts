/** The only routes that a peer's token opens. They are `open`, as the token that they check is not the daemon's. */
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { digestOf, peerMessage, type Reception } from '../../../actors/peers/reception.js';
import { type Route, route } from '../route.js';

const query = z.object({ wait: z.stringbool().default(false) });
const digestIn = ({ headers }: FastifyRequest): string =>
  digestOf(/^bearer (.*)/i.exec(headers.authorization ?? '')?.[1] ?? '');

export const peerRoutes = (reception: Reception): Route[] => [
  route({
    method: 'POST',
    url: '/peer/messages',
    summary: "Send a message as another agent, with that peer's token",
    open: true,
    query,
    body: peerMessage.omit({ token: true, wait: true }),
    async handle({ query: { wait }, body, request, reply, hangUp }) {
      const answer = await reception.receive({ ...body, wait, token: digestIn(request) }, hangUp());
      return reply.code(wait ? 200 : 202).send(answer);
    },
  }),
  route({
    method: 'GET',
    url: '/peer/messages/:id',
    summary: "Read the answer to a peer's own message, with its token",
    open: true,
    params: z.object({ id: z.string() }),
    query,
    handle: ({ params, query, request, hangUp }) =>
      reception.answer(reception.identify(digestIn(request)), params.id, query.wait, hangUp()),
  }),
];
