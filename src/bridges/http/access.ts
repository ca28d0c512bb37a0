/**
 * Who may call: a client on this machine with a credential, and never another site's page in a browser.
 *
 * A browser never gets the daemon's token. It trades a one-time link for a pass, which is signed with the token and
 * so outlives a restart. A pass travels in a header, as a cookie would also go to every other port on localhost.
 */
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../../policies/refusal.js';

// Any port will do, since an SSH tunnel changes it.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const LINK_MS = 5 * 60_000;
const PASS_MS = 24 * 3_600_000;
const MAX_LINKS = 32;

export function checkOrigin({ host = '', origin }: IncomingHttpHeaders): void {
  if (!LOOPBACK_HOST.test(host))
    throw new Refusal('foreign_host', 'The Host must be 127.0.0.1 or localhost.', 403);
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Refusal('foreign_origin', 'Requests from another Origin are refused.', 403);
  }
}

export type Credential = 'token' | 'pass' | 'link';

export interface Grant {
  secret: string;
  expiresAt: number;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

export class Access {
  readonly #token: string;
  readonly #expected: Buffer;
  /** When each unused link expires, oldest first. */
  readonly #links = new Map<string, number>();

  constructor(token: string) {
    this.#token = token;
    this.#expected = digest(token);
  }

  /** Throws unless the caller shows one of these credentials. A link is spent; of a pass, the expiry is returned. */
  check(
    { authorization = '' }: IncomingHttpHeaders,
    accepted: Credential[] = ['token', 'pass'],
  ): number | undefined {
    const shown = /^bearer /i.test(authorization) ? authorization.slice(7) : '';
    const held = accepted.find((credential) => this.#is(credential, shown));
    if (held) return held === 'pass' ? Number.parseInt(shown, 10) : undefined;
    const advice = accepted.includes('link')
      ? 'This link has been used or has expired. Run `coppice inspect` for another.'
      : 'Send `Authorization: Bearer <token>`, with the token in daemon.json.';
    throw new Refusal('unauthorized', advice, 401);
  }

  newLink(): Grant {
    const link = { secret: randomBytes(24).toString('base64url'), expiresAt: Date.now() + LINK_MS };
    this.#links.set(link.secret, link.expiresAt);
    if (this.#links.size > MAX_LINKS) this.#links.delete(this.#links.keys().next().value as string);
    return link;
  }

  newPass(expiresAt: number = Date.now() + PASS_MS): Grant {
    const signature = createHmac('sha256', this.#token).update(`pass ${expiresAt}`).digest('base64url');
    return { secret: `${expiresAt}.${signature}`, expiresAt };
  }

  #is(credential: Credential, shown: string): boolean {
    if (credential === 'token') return timingSafeEqual(digest(shown), this.#expected);
    if (credential === 'link') return (this.#links.get(shown) ?? 0) > Date.now() && this.#links.delete(shown);
    const expiresAt = Number.parseInt(shown, 10);
    return expiresAt > Date.now() && timingSafeEqual(digest(shown), digest(this.newPass(expiresAt).secret));
  }
}
