/** The one way in which any part of coppice asks a model something. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Call } from '../../bus/index.js';
import { frameworkName } from '../../frameworks/index.js';
import type { Tokens } from '../../policies/usage.js';
import { messageText } from '../inbox.js';
import type { Runtime } from '../runtime.js';

export const DEFAULT_TIMEOUT_MS = 120_000;

/** What a caller from outside may say. */
export const completionInput = z.strictObject({
  // Lazy, as the inbox's commands ask for completions themselves.
  prompt: z.lazy(() => messageText),
  framework: frameworkName.optional(),
  /** A tier or a model's id. */
  model: z.string().min(1).max(200).optional(),
  /** A JSON Schema. The answer's `text` is then JSON that meets it. */
  schema: z
    .record(z.string(), z.unknown())
    .refine((schema) => JSON.stringify(schema).length <= 65_536, 'is over 64 KiB')
    .optional(),
  adapter: z.string().min(1).max(200).optional(),
  /** Time spent in the queue counts. */
  timeoutMs: z.int().min(1).max(3_600_000).optional(),
});

export interface CompletionRequest extends z.infer<typeof completionInput> {
  /** Who asks, such as `http` or `stop-gate`. Fair queueing, the ledger and the rate gate go by it. */
  caller: string;
}

export interface Completion {
  text: string;
  adapter: string;
  model?: string;
  usage: Tokens | null;
  /** With a schema, `text` as a value. */
  json?: unknown;
}

declare module '../../bus/index.js' {
  interface Subjects {
    'completion.run': Call<CompletionRequest & { id?: string }, Completion>;
    'completion.cancel': { id: string };
  }
}

/** Rejects on any failure, a passed deadline included, with a `ProviderError` that names its kind. */
export async function complete(
  { bus }: Pick<Runtime, 'bus'>,
  request: CompletionRequest,
  signal?: AbortSignal,
): Promise<Completion> {
  const id = randomUUID();
  // The service keeps the deadline, and answers even as it stops. This one is for a bug.
  const timeout = (request.timeoutMs ?? DEFAULT_TIMEOUT_MS) + 5000;
  try {
    return await bus.request('completion.run', { ...request, id }, { timeout, signal });
  } catch (error) {
    if (signal?.aborted && !bus.isClosed) bus.publish('completion.cancel', { id });
    throw error;
  }
}
