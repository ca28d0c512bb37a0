/** grammY's client. Every URL holds the token, so every failure leaves here as a `BotError`, which does not. */
import { setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import type { Api, HttpError } from 'grammy';
import type { ResponseParameters } from 'grammy/types';
import { Refusal } from '../../policies/refusal.js';
import type { Place } from '../../store/telegram.js';
import { type BotOptions, botIdOf } from './settings.js';

// Node 20 stops following links if the last file that it looked at was a FIFO, as our panes have. Under a linked
// node_modules, a late `import` of a CommonJS package then has no exports, while `require` still works.
export const grammy = createRequire(import.meta.url)('grammy') as typeof import('grammy');

const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;
const DOWNLOAD_TIMEOUT_MS = 120_000;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH)$|CERT/;

export class BotError extends Error {
  readonly retryAfterMs: number | undefined;
  readonly migratedTo: number | undefined;

  constructor(
    message: string,
    /** Telegram's error code. With no answer: `unsent` if nothing left this machine, and otherwise `unknown`. */
    readonly code: number | 'unsent' | 'unknown',
    { retry_after, migrate_to_chat_id }: ResponseParameters = {},
  ) {
    super(message);
    this.retryAfterMs = retry_after === undefined ? undefined : retry_after * 1000;
    this.migratedTo = migrate_to_chat_id;
  }

  get mayHaveArrived(): boolean {
    return this.code === 'unknown' || Number(this.code) >= 500;
  }
}

function explain(code: number, description: string): string {
  if (code === 401)
    return 'Telegram refuses the bot token (401). Run `coppice init` with a new one, and restart.';
  if (code !== 409) return `Telegram answered ${code}: ${description}`;
  return /webhook/i.test(description)
    ? 'The bot has a webhook, which conflicts with polling (409). Delete the webhook, or use another bot.'
    : 'Another program is polling this bot, which is a conflict (409). Stop it, or use another bot.';
}

export class Bot {
  readonly id: number;
  readonly api: Api;
  /** The same, with time for 50 MB on a slow line. */
  readonly uploads: Api;

  /** `signal` ends every call that has none of its own. */
  constructor(
    private readonly options: Pick<BotOptions, 'token' | 'apiRoot'>,
    signal: AbortSignal = new AbortController().signal,
  ) {
    setMaxListeners(0, signal);
    this.id = botIdOf(options.token);
    this.api = this.#client(40, signal);
    this.uploads = this.#client(300, signal);
  }

  async download(fileId: string, size = 0): Promise<Buffer> {
    const tooBig = new Refusal('too_large', 'Telegram lets a bot download 20 MB at most.');
    if (size > MAX_DOWNLOAD_BYTES) throw tooBig;
    const { file_path } = await this.api.getFile(fileId);
    const { apiRoot, token } = this.options;
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    try {
      const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
      const { ok, status, body } = await fetch(`${apiRoot}/file/bot${token}/${file_path}`, { signal });
      if (!ok || !body) throw new BotError(`Telegram answered ${status}.`, status);
      for await (const chunk of body) {
        bytes += chunk.length;
        if (bytes > MAX_DOWNLOAD_BYTES) throw tooBig;
        chunks.push(chunk);
      }
    } catch (error) {
      throw error === tooBig || error instanceof BotError
        ? error
        : new BotError('The download broke off.', 'unknown');
    }
    return Buffer.concat(chunks);
  }

  #client(timeoutSeconds: number, fallback: AbortSignal): Api {
    const { token, apiRoot } = this.options;
    const api = new grammy.Api(token, { apiRoot, timeoutSeconds });
    api.config.use(async (call, method, payload, signal) => {
      const answer = await call(method, payload, signal ?? (fallback as never)).catch(
        ({ error }: HttpError) => {
          const { code, type = 'timeout' } = (error ?? {}) as { code?: string; type?: string };
          const outcome = NEVER_CONNECTED.test(code ?? '') ? 'unsent' : 'unknown';
          throw new BotError(`Telegram did not answer (${code ?? type}).`, outcome);
        },
      );
      if (answer?.ok) return answer;
      const { error_code = 502, description = '', parameters } = answer ?? {};
      const cause = explain(error_code, description.replaceAll(token.split(':')[1] ?? token, '…'));
      throw new BotError(cause, error_code, parameters);
    });
    return api;
  }
}

/** General is addressed by leaving the thread out. */
export const addressOf = ({ chatId, threadId }: Place): { chat_id: number; message_thread_id?: number } => ({
  chat_id: chatId,
  message_thread_id: threadId || undefined,
});

export const isGroup = (chatId: number): boolean => chatId < 0;
