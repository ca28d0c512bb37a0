import type { FastifyReply } from 'fastify';

/** A reader this far behind is dropped, so that it cannot grow the daemon. */
const MAX_UNSENT_BYTES = 8 * 1024 * 1024;

/** Turns a reply into server-sent events, and returns the function that sends one. */
export function openEventStream(reply: FastifyReply): (event: unknown) => void {
  const { raw } = reply.hijack();
  raw.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-store' });
  raw.write(': open\n\n');
  return (event) => {
    if (raw.writableLength > MAX_UNSENT_BYTES) raw.destroy();
    else raw.write(`data: ${JSON.stringify(event)}\n\n`);
  };
}
