/** A warm CLI process that answers one prompt at a time, with no tools, and the terms in which all of them report. */
import { Refusal } from '../policies/refusal.js';
import type { Tokens, UsageWindow } from '../policies/usage.js';
import type { ApiFailure } from './framework.js';

export const SYSTEM_PROMPT = 'Answer the request directly. You have no tools.';

export interface Question {
  prompt: string;
  /** Undefined leaves the choice to the CLI. */
  model: string | undefined;
}

export interface Answer {
  text: string;
  model: string | undefined;
  /** Null where the CLI did not say. */
  usage: Tokens | null;
}

export type ProviderEvent =
  | { type: 'message-delta'; delta: string }
  | { type: 'tool-call'; toolCallId: string; toolName: string; arguments: unknown }
  | { type: 'turn-end'; usage: Tokens | null; stopReason: 'end-of-turn' | 'max-tokens' | 'unknown' }
  | { type: 'session-lifecycle'; phase: 'started' | 'ended' }
  | { type: 'error'; message: string; recoverable: boolean; errorKind: FailureKind }
  | { type: 'usage-windows'; windows: UsageWindow[] }
  | { type: 'provider-raw'; nativeName: string; payload: unknown };

export interface Worker {
  readonly pid: number;
  /** Resolves with the cause once the process has ended. */
  readonly exited: Promise<string>;
  /** False if that model needs a process of its own. */
  serves(model: string | undefined): boolean;
  /** Rejects with a `ProviderError`. To cancel it, close the worker. */
  ask(question: Question): Promise<Answer>;
  /** Resolves once the CLI has confirmed that it has forgotten the last question. */
  clear(): Promise<void>;
  close(): Promise<void>;
}

export interface WorkerOptions {
  /** An empty folder to run in. */
  cwd: string;
  model: string | undefined;
  onEvent(event: ProviderEvent): void;
  /** Gives up the launch. */
  signal: AbortSignal;
}

const STATUSES = {
  'bad-request': 400,
  unsupported: 400,
  quota: 429,
  'rate-limit': 429,
  'queue-full': 429,
  throttled: 429,
  aborted: 499,
  auth: 502,
  network: 502,
  server: 502,
  'malformed-response': 502,
  unknown: 502,
  unavailable: 503,
  timeout: 504,
};
export type FailureKind = keyof typeof STATUSES;

/** Every way in which a completion fails. */
export class ProviderError extends Refusal {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** When it is worth asking again, in epoch milliseconds. */
    readonly resetsAt?: number,
  ) {
    super(kind.replace('-', '_'), message, STATUSES[kind]);
  }

  static of({ kind, message, resetsAt }: ApiFailure): ProviderError {
    return new ProviderError(kind, message, resetsAt);
  }
}
