import { Readable } from 'node:stream';
import { z } from 'zod';
import { requireOneMachine } from '../../../actors/capabilities/commands.js';
import { streamTranscript } from '../../../actors/capabilities/transcripts.js';
import { topicName } from '../../../actors/inbox.js';
import { Refusal } from '../../../policies/refusal.js';
import { type Route, route } from '../route.js';
import { findTopic } from './topics.js';

const MAX_READERS = 32;
const LINES = 'application/x-ndjson';
const flag = z.stringbool().default(false);

export function transcriptRoute(): Route {
  let readers = 0;
  return route({
    method: 'GET',
    url: '/topics/:topic/transcript',
    summary: "Read or follow the agent's own transcript, as canonical events",
    produces: LINES,
    params: z.object({ topic: topicName }),
    query: z.object({ from: z.coerce.number().int().min(0).default(0), follow: flag, raw: flag }),
    handle({ params, query, runtime, reply, hangUp }) {
      requireOneMachine(runtime);
      const { id } = findTopic(runtime, params.topic);
      if (readers >= MAX_READERS)
        throw new Refusal('too_many_readers', `${MAX_READERS} transcripts are being read already.`, 429);
      const lines = Readable.from(streamTranscript(runtime, id, query, hangUp()), { objectMode: false });
      readers++;
      // A follower's first event may be a long time coming.
      reply.raw.once('pipe', () => reply.raw.flushHeaders());
      return reply.type(LINES).send(lines.once('close', () => readers--));
    },
  });
}
