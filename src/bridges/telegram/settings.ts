/** The `telegram` keys of config.json. Light, as every daemon loads it. */
import { z } from 'zod';
import { Refusal } from '../../policies/refusal.js';

/** Telegram's stand-ins for anonymous admins, for channels, and for posts forwarded from a linked channel. */
const SHARED_SENDERS = [1087968824, 136817688, 777000];

const NOT_A_TOKEN = 'is not a bot token, which looks like 123456:ABC-def';
export const botToken = z.string().regex(/^\d{1,15}:[\w-]+$/, NOT_A_TOKEN);

/** The part of a token that is no secret. */
export const botIdOf = (token: string): number => Number.parseInt(token, 10);

const limit = (messages: number, perMs: number) =>
  z
    .strictObject({ messages: z.int().min(1).max(1000), perMs: z.int().min(1).max(3_600_000) })
    .default({ messages, perMs });

export const telegramOptions = z.strictObject({
  token: botToken.optional(),
  apiRoot: z
    .url({ protocol: /^https?$/ })
    .transform((url) => url.replace(/\/+$/, ''))
    .default('https://api.telegram.org'),
  allowedUsers: z
    .array(
      z
        .int()
        .positive()
        .refine((id) => !SHARED_SENDERS.includes(id), 'is an id that all anonymous senders share'),
    )
    .default([]),
  progress: z.boolean().default(true),
  /** A program and its arguments, with `{file}` for the voice note. It prints the words. */
  transcribe: z.array(z.string().min(1)).min(1).optional(),
  limits: z
    .strictObject({ chat: limit(1, 1000), group: limit(20, 60_000), bot: limit(30, 1000) })
    .prefault({}),
});

export type TelegramOptions = z.infer<typeof telegramOptions>;
export type BotOptions = TelegramOptions & { token: string };

/** Undefined if there is no token, in the config or in the environment. */
export function withToken(
  options: TelegramOptions,
  env: NodeJS.ProcessEnv = process.env,
): BotOptions | undefined {
  const token = options.token ?? env.COPPICE_TELEGRAM_TOKEN;
  if (!token) return undefined;
  if (!botToken.safeParse(token).success)
    throw new Refusal('bad_config', `COPPICE_TELEGRAM_TOKEN ${NOT_A_TOKEN}.`);
  return { ...options, token };
}
