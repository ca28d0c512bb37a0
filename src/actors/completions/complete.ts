/** The one way in which any part of coppice asks a model something. */
import type { Call } from '../../bus/index.js';
import type { FrameworkName } from '../../frameworks/index.js';
import type { Runtime } from '../runtime.js';

export interface CompletionRequest {
  prompt: string;
  /** Who asks, such as `http` or `stop-gate`. Fair queueing, the ledger and the rate gate go by it. */
  caller: string;
  framework?: FrameworkName;
  /** A tier or a model's id. */
  model?: string;
  /** A JSON Schema. The answer's `text` is then JSON that meets it. */
  schema?: Record<string, unknown>;
  adapter?: string;
  timeoutMs?: number;
}

export interface Completion {
  text: string;
  adapter: string;
}

declare module '../../bus/index.js' {
  interface Subjects {
    'completion.run': Call<CompletionRequest, Completion>;
  }
}

/** Rejects on any failure, a passed deadline included. */
export function complete(
  { bus }: Runtime,
  request: CompletionRequest,
  signal?: AbortSignal,
): Promise<Completion> {
  return bus.request('completion.run', request, { timeout: request.timeoutMs ?? 120_000, signal });
}
