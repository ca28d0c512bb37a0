/**
 * One subscriber: its backlog, its limits and its end. A handler is called for each message in turn, without waiting
 * for its last promise. The backlog is what is queued for it plus the promises that it has not yet settled.
 */
import type { Dispatcher, Recipient } from './dispatcher.js';
import { BusError, checkLimit } from './errors.js';
import type { Routable } from './router.js';
import { parsePattern } from './subject.js';

export interface Message {
  /** The literal subject that it was published to. */
  readonly subject: string;
  /** The private subject that a requester waits on. Absent from a plain publish, and for a tap. */
  readonly reply?: string;
  /** Answers the request. False when there is nobody to answer, or somebody else was first. */
  respond(payload: unknown): boolean;
}

export interface BacklogLimits {
  /** A backlog above this raises a `slow` notice. Default 65,536. */
  slowAt?: number;
  /** With a backlog of this size, further messages are dropped, with a `dropping` notice. Default 524,288. */
  maxPending?: number;
}

export interface SubscribeOptions extends BacklogLimits {
  /** Joins a queue group, of which one member gets each message. */
  queue?: string;
  /** Ends the subscription after this many messages. */
  max?: number;
  /** Unsubscribes when it aborts. */
  signal?: AbortSignal;
  /** Takes what the handler throws or rejects with, in place of the bus's `onError`. */
  onError?(error: unknown, subject: string): void;
}

/** Each kind of notice is raised once, and not again until the backlog has emptied. */
export interface SlowConsumer {
  readonly kind: 'slow' | 'dropping';
  readonly pattern: string;
  readonly pending: number;
  readonly dropped: number;
}

export interface Subscription {
  readonly pattern: string;
  /** The size of the backlog. */
  readonly pending: number;
  /** How many messages were lost to `maxPending`. */
  readonly dropped: number;
  readonly isClosed: boolean;
  /** Ends it now. Messages that are still queued for it are discarded. */
  unsubscribe(): void;
  /** Takes no new messages, and resolves once the backlog is handled. Its own handler must not await this. */
  drain(): Promise<void>;
}

export type Handler = (payload: unknown, message: Message) => unknown;

/** What a subscriber needs of its bus. */
export interface Host {
  readonly dispatcher: Dispatcher;
  readonly limits: Required<BacklogLimits>;
  unroute(subscriber: Subscriber): void;
  forget(subscriber: Subscriber): void;
  reportError(error: unknown, subject: string): void;
  reportSlow(notice: SlowConsumer): void;
}

let lastId = 0;
let lastTurn = 0;

export class Subscriber implements Subscription, Routable, Recipient {
  readonly id = ++lastId;
  readonly tokens: readonly string[];
  readonly queue: string | undefined;
  pending = 0;
  dropped = 0;

  readonly #host: Host;
  readonly #handler: Handler;
  readonly #options: SubscribeOptions;
  readonly #slowAt: number;
  readonly #maxPending: number;
  #remaining: number;
  #state: 'open' | 'draining' | 'closed' = 'open';
  #noticed: SlowConsumer['kind'] | undefined;
  #turn = 0;
  readonly #drainers: (() => void)[] = [];

  constructor(
    host: Host,
    readonly pattern: string,
    readonly isTap: boolean,
    handler: Handler,
    options: SubscribeOptions,
  ) {
    this.tokens = parsePattern(pattern);
    checkOptions(options);
    this.queue = options.queue;
    this.#host = host;
    this.#handler = handler;
    this.#options = options;
    this.#slowAt = options.slowAt ?? host.limits.slowAt;
    this.#maxPending = options.maxPending ?? host.limits.maxPending;
    this.#remaining = options.max ?? Infinity;
    if (options.signal?.aborted) this.#state = 'closed';
    else options.signal?.addEventListener('abort', this.unsubscribe);
  }

  /** The member of a queue group that has waited longest, among those with room if there are any. */
  static nextInTurn(members: readonly Subscriber[]): Subscriber {
    const next = members.reduce((best, member) => {
      if (member.#isFull !== best.#isFull) return member.#isFull ? best : member;
      return member.#turn < best.#turn ? member : best;
    });
    next.#turn = ++lastTurn;
    return next;
  }

  get isClosed(): boolean {
    return this.#state === 'closed';
  }

  get #isFull(): boolean {
    return this.pending >= this.#maxPending;
  }

  offer(payload: unknown, message: Message): void {
    if (this.#isFull) {
      this.dropped++;
      if (this.#noticed !== 'dropping') this.#notice('dropping');
      return;
    }
    this.#host.dispatcher.enqueue(this, payload, message);
    if (++this.pending > this.#slowAt && !this.#noticed) this.#notice('slow');
    if (--this.#remaining === 0) void this.drain();
  }

  receive(payload: unknown, message: Message): void {
    try {
      const result = this.isClosed ? undefined : this.#handler(payload, message);
      if (result instanceof Promise) {
        result.then(
          () => this.#handled(),
          (error: unknown) => this.#failed(error, message.subject),
        );
      } else {
        this.#handled();
      }
    } catch (error) {
      this.#failed(error, message.subject);
    }
  }

  readonly unsubscribe = (): void => {
    if (this.isClosed) return;
    if (this.#state === 'open') this.#host.unroute(this);
    this.#state = 'closed';
    this.#host.forget(this);
    this.#options.signal?.removeEventListener('abort', this.unsubscribe);
    for (const resolve of this.#drainers.splice(0)) resolve();
  };

  async drain(): Promise<void> {
    if (this.pending === 0) this.unsubscribe();
    if (this.isClosed) return;
    if (this.#state === 'open') this.#host.unroute(this);
    this.#state = 'draining';
    await new Promise<void>((resolve) => this.#drainers.push(resolve));
  }

  #handled(): void {
    if (--this.pending > 0) return;
    this.#noticed = undefined;
    if (this.#state === 'draining') this.unsubscribe();
  }

  #failed(error: unknown, subject: string): void {
    try {
      if (this.#options.onError) this.#options.onError(error, subject);
      else this.#host.reportError(error, subject);
    } catch (errorInOnError) {
      this.#host.reportError(errorInOnError, subject);
    }
    this.#handled();
  }

  #notice(kind: SlowConsumer['kind']): void {
    this.#noticed = kind;
    this.#host.reportSlow({ kind, pattern: this.pattern, pending: this.pending, dropped: this.dropped });
  }
}

function checkOptions({ queue, max, slowAt, maxPending }: SubscribeOptions): void {
  checkLimit('max', max);
  checkLimit('slowAt', slowAt);
  checkLimit('maxPending', maxPending);
  if (queue !== undefined && !/^\S+$/.test(queue)) {
    throw new BusError('invalid_option', `queue ${JSON.stringify(queue)} is empty or holds white space`);
  }
}
