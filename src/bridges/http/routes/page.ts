/** The inspector's page and its sign-in. The page's files are the same for everyone and hold no data. */
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../../policies/refusal.js';
import { route } from '../route.js';

const FOLDER = new URL('../../../web/', import.meta.url);
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

async function sendFile(reply: FastifyReply, file: string): Promise<FastifyReply> {
  const content = await readFile(new URL(file, FOLDER)).catch(() => {
    throw new Refusal('not_found', `The inspector has no file ${file}.`, 404);
  });
  return reply
    .headers(HEADERS)
    .type(`${TYPES[extname(file)]}; charset=utf-8`)
    .send(content);
}

export const pageRoutes = [
  route({
    method: 'GET',
    url: '/',
    summary: "The inspector's page, which holds no data",
    open: true,
    produces: 'text/html',
    handle: ({ reply }) => sendFile(reply, 'index.html'),
  }),
  route({
    method: 'GET',
    url: '/assets/:file',
    summary: "The page's scripts and styles",
    open: true,
    produces: '*/*',
    params: z.object({ file: z.string().regex(/^[\w-]{1,100}\.(js|css|svg)$/) }),
    handle: ({ params, reply }) => sendFile(reply, params.file),
  }),
  route({
    method: 'POST',
    url: '/inspector/links',
    summary: 'Make a link that signs one browser in',
    accepts: ['token'],
    handle({ access, request }) {
      const { secret, expiresAt } = access.newLink();
      // A browser sends a fragment to no server, and puts it in no Referer.
      return { url: `http://${request.headers.host}/#link=${secret}`, expiresAt };
    },
  }),
  route({
    method: 'POST',
    url: '/inspector/passes',
    summary: "Trade a link's secret, sent as the bearer token, for a pass",
    accepts: ['link'],
    handle: ({ access }) => access.newPass(),
  }),
];
