import { z } from 'zod';
import { costSnapshot, type Usage, usageWindows } from '../../../actors/completions/usage.js';
import type { Degradation } from '../../../actors/health.js';
import type { Runtime } from '../../../actors/runtime.js';
import type { SessionView } from '../../../actors/session/session-list.js';
import { wholeTree } from '../../../actors/supervision.js';
import { Refusal } from '../../../policies/refusal.js';
import { publicCommand } from '../../public-commands.js';
import { openEventStream } from '../event-stream.js';
import { route } from '../route.js';

export interface Status {
  status: 'ok' | 'degraded';
  pid: number;
  uptimeSeconds: number;
  workspace: string;
  terminal: string;
  degraded: Degradation[];
  sessions: SessionView[];
  /** The topics that wait because `maxSessions` others are busy. */
  heldUp: string[];
  approvals: number;
  usage: Omit<Usage, 'series'>;
}

declare module '../../../bus/index.js' {
  interface Subjects {
    'daemon.stop': { all: boolean };
  }
}

const healthOf = ({ health }: Runtime): Status['status'] =>
  health.degradations().length > 0 ? 'degraded' : 'ok';

export const systemRoutes = [
  route({
    method: 'GET',
    url: '/health',
    summary: 'Whether anything is degraded',
    open: true,
    handle: ({ runtime }) => ({ status: healthOf(runtime) }),
  }),
  route({
    method: 'GET',
    url: '/status',
    summary: 'The daemon at a glance, with the cause of anything degraded',
    handle: ({ runtime }): Status => ({
      status: healthOf(runtime),
      pid: process.pid,
      uptimeSeconds: Math.round(process.uptime()),
      workspace: runtime.config.workspace,
      terminal: runtime.terminal.kind,
      degraded: runtime.health.degradations(),
      sessions: runtime.sessions.all(),
      heldUp: runtime.sessions
        .all()
        .flatMap(({ topic, topicId }) => (runtime.seats.isHeldUp(topicId) ? topic : [])),
      approvals: runtime.store.approvals.open().length,
      usage: { windows: usageWindows(runtime), credit: costSnapshot(runtime) },
    }),
  }),
  route({
    method: 'GET',
    url: '/sessions',
    summary: 'List the sessions that are awake',
    handle: ({ runtime }) => runtime.sessions.all(),
  }),
  route({
    method: 'GET',
    url: '/tree',
    summary: 'The supervision tree',
    handle: ({ root, runtime }) => wholeTree(runtime, root),
  }),
  route({
    method: 'POST',
    url: '/tree/kill',
    summary: 'Kill a child, for its supervisor to deal with as with a crash',
    body: z.strictObject({ path: z.string() }),
    handle({ body: { path }, root, reply }) {
      if (!root.kill(path))
        throw new Refusal('not_found', `No child is running at ${JSON.stringify(path)}.`, 404);
      return reply.code(202).send({ path });
    },
  }),
  route({
    method: 'GET',
    url: '/events',
    summary: 'Follow the bus, as server-sent events',
    query: z.object({ subject: z.string().default('>') }),
    handle({ query, runtime, reply, hangUp }) {
      // The tap comes first, so that a bad pattern is still answered as an error.
      runtime.bus.tap(query.subject, (payload, { subject }) => send({ subject, payload, at: new Date() }), {
        signal: hangUp(),
      });
      const send = openEventStream(reply);
    },
  }),
  route({
    method: 'POST',
    url: '/bus/:subject',
    summary: 'Make a request on the bus, to one of the listed subjects',
    params: z.object({ subject: z.string() }),
    handle: ({ params, request, runtime, hangUp }) =>
      publicCommand(params.subject)(runtime.bus, request.body, hangUp()),
  }),
  route({
    method: 'POST',
    url: '/stop',
    summary: 'Stop the daemon, and with `all` its agents too',
    body: z.strictObject({ all: z.boolean().default(false) }),
    handle({ body, runtime, reply }) {
      reply.raw.once('close', () => runtime.bus.publish('daemon.stop', body));
      return reply.code(202).send({ pid: process.pid });
    },
  }),
];
