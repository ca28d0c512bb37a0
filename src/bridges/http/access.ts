/** Who may call: a client on this machine with the token, and never another site's page in a browser. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../../policies/refusal.js';

// Any port will do, since an SSH tunnel changes it.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

export function checkOrigin({ host = '', origin }: IncomingHttpHeaders): void {
  if (!LOOPBACK_HOST.test(host))
    throw new Refusal('foreign_host', 'The Host must be 127.0.0.1 or localhost.', 403);
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Refusal('foreign_origin', 'Requests from another Origin are refused.', 403);
  }
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

export function tokenCheck(token: string): (headers: IncomingHttpHeaders) => void {
  const expected = digest(token);
  return ({ authorization = '' }) => {
    if (/^bearer /i.test(authorization) && timingSafeEqual(digest(authorization.slice(7)), expected)) return;
    throw new Refusal(
      'unauthorized',
      'Send `Authorization: Bearer <token>`, with the token in daemon.json.',
      401,
    );
  };
}
