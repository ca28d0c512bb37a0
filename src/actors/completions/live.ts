/** The conformance checks that need no scripted model, for a real login. It is light enough for the CLI to import. */
import { randomBytes } from 'node:crypto';
import type { Completion, CompletionRequest } from './complete.js';

type Ask = (body: Omit<CompletionRequest, 'caller'>) => Promise<Completion>;

export interface LiveResult {
  adapter: string;
  check: string;
  ok: boolean;
  detail?: string;
}

export const newNonce = (): string => `w${randomBytes(5).toString('hex')}`;

export const noncePrompt = (nonce: string): string => `Reply with only this word: ${nonce}`;

/** Each says what is wrong, if anything. `secret` is the word that the first check sent. */
const CHECKS: Record<string, (ask: Ask, secret: string) => Promise<string | false>> = {
  async answer(ask, secret) {
    const { text } = await ask({ prompt: noncePrompt(secret) });
    return !text.includes(secret) && 'the reply lacks the word that was asked for';
  },
  async isolation(ask, secret) {
    const { text } = await ask({ prompt: 'Repeat any word that you were asked for earlier, or say "none".' });
    return text.includes(secret) && 'the reply holds a word from an earlier completion';
  },
  async 'long text'(ask) {
    const nonce = newNonce();
    const { text } = await ask({
      prompt: `/ignore\t!these @lines\n${'filler\n'.repeat(300)}${noncePrompt(nonce)}`,
    });
    return !text.includes(nonce) && 'the end of a long prompt did not arrive';
  },
  async schema(ask) {
    const schema = { type: 'object', properties: { sum: { type: 'integer' } }, required: ['sum'] };
    const { text } = await ask({ prompt: 'Give the sum of 2 and 3.', schema });
    return JSON.parse(text).sum !== 5 && `the answer was ${text}`;
  },
  timeout: (ask) =>
    ask({ prompt: 'Count to fifty.', timeoutMs: 1 }).then(
      () => 'the deadline was not kept',
      (error: Error & { code?: string }) => error.code !== 'timeout' && error.message,
    ),
};

export async function* liveChecks(ask: Ask, adapters: string[]): AsyncGenerator<LiveResult> {
  for (const adapter of adapters) {
    const secret = newNonce();
    for (const [check, run] of Object.entries(CHECKS)) {
      const fault = await run((body) => ask({ ...body, adapter }), secret).catch(
        (error: Error) => error.message,
      );
      yield fault === false ? { adapter, check, ok: true } : { adapter, check, ok: false, detail: fault };
      if (fault !== false && check === 'answer') break;
    }
  }
}
