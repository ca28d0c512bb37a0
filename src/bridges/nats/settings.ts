/** The config keys for NATS. This file loads no NATS code. */
import { z } from 'zod';
import { frameworkName } from '../../frameworks/index.js';

const word = z.string().regex(/^[\w-]{1,64}$/, 'may hold only letters, digits, "_" and "-"');
const text = z.string().min(1).optional();

const isLoopback = (url: string): boolean =>
  /^(localhost|\[::1\]|127(\.\d+){3})$/.test(new URL(url).hostname);

const nats = z
  .strictObject({
    url: z
      .url({
        protocol: /^(nats|tls)$/,
        error: 'must look like nats://host:4222 or tls://host:4222',
        abort: true,
      })
      .refine(
        (url) => !new URL(url).username,
        'must hold no login: use nats.user and nats.password, or nats.token',
      )
      .optional(),
    prefix: word.default('coppice'),
    user: text,
    password: text,
    token: text,
    credentialsFile: text,
    tls: z.strictObject({ caFile: text, certFile: text, keyFile: text }).optional(),
    allowInsecure: z.boolean().default(false),
    leaseMs: z.int().min(1000).max(600_000).default(10_000),
    /** The rest is for workers. */
    node: word.refine((name) => name !== 'daemon', "is the daemon's own name").optional(),
    frameworks: z.array(frameworkName).min(1).optional(),
  })
  .refine(({ url, allowInsecure, tls, password, token, credentialsFile }) => {
    if (!url || !URL.canParse(url) || allowInsecure || isLoopback(url)) return true;
    return (tls || url.startsWith('tls:')) && (password || token || credentialsFile || tls?.certFile);
  }, 'a server beyond this machine needs both credentials and TLS. To do without, set nats.allowInsecure');

export const natsSettings = z.object({ nats: nats.prefault({}) });
export type NatsSettings = z.infer<typeof natsSettings>;
