/**
 * The requests that wait for an answer, by their private reply subjects. Each is settled once: by its first answer,
 * its timeout, its signal or the closing of the bus. Its timer and its listener go with it.
 */
import type { Dispatcher } from './dispatcher.js';
import { BusError } from './errors.js';
import type { Message } from './subscription.js';

const INBOX_PREFIX = '_INBOX.';
/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface RequestOptions {
  /** Milliseconds to wait for an answer, or `Infinity`. Default: the bus's `requestTimeout`. */
  timeout?: number;
  /** Rejects the request with the signal's reason when it aborts. */
  signal?: AbortSignal;
}

interface Waiting {
  resolve(reply: unknown): void;
  reject(error: unknown): void;
  release(): void;
}

export class Requests {
  readonly #dispatcher: Dispatcher;
  readonly #waiting = new Map<string, Waiting>();
  #lastId = 0;

  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher;
  }

  open(subject: string, timeout: number, signal?: AbortSignal): { reply: string; answer: Promise<unknown> } {
    const reply = `${INBOX_PREFIX}${++this.#lastId}`;
    const answer = new Promise((resolve, reject) => {
      const abort = (): void => this.#take(reply)?.reject(signal?.reason);
      const expire = (): void =>
        this.#take(reply)?.reject(new BusError('timeout', `No answer on ${subject} within ${timeout} ms`));
      const timer = timeout === Infinity ? undefined : setTimeout(expire, Math.min(timeout, MAX_TIMER_MS));
      signal?.addEventListener('abort', abort);
      const release = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
      };
      this.#waiting.set(reply, { resolve, reject, release });
    });
    return { reply, answer };
  }

  /** The answer joins the queue, so whatever the responder published before it is delivered first. */
  settle(message: Message, outcome: 'resolve' | 'reject', value: unknown): boolean {
    const waiting = message.reply === undefined ? undefined : this.#take(message.reply);
    if (waiting) this.#dispatcher.enqueue({ receive: waiting[outcome] }, value, message);
    return waiting !== undefined;
  }

  rejectAll(error: BusError): void {
    for (const reply of this.#waiting.keys()) this.#take(reply)?.reject(error);
  }

  #take(reply: string): Waiting | undefined {
    const waiting = this.#waiting.get(reply);
    this.#waiting.delete(reply);
    waiting?.release();
    return waiting;
  }
}

export function isReplySubject(subject: string): boolean {
  return subject.startsWith(INBOX_PREFIX);
}
