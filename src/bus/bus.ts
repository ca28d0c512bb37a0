/**
 * Publish/subscribe and request/reply, at most once. Delivery never happens inside `publish`, and keeps publish order
 * across all subscribers. Payloads pass by reference. A handler's failure is reported and stops nobody else.
 */
import { inspect } from 'node:util';
import { Dispatcher } from './dispatcher.js';
import { BusError, checkLimit } from './errors.js';
import type { Subjects } from './index.js';
import { exceeds } from './payload-size.js';
import { isReplySubject, type RequestOptions, Requests } from './requests.js';
import { type Route, Router } from './router.js';
import type { Callable, Declared, Literal, PayloadOf, ReplyOf, RequestOf } from './subject-types.js';
import {
  type BacklogLimits,
  type Handler,
  type Host,
  type Message,
  type SlowConsumer,
  type SubscribeOptions,
  Subscriber,
  type Subscription,
} from './subscription.js';

export interface BusOptions extends BacklogLimits {
  /** The most bytes of text and binary data in a payload or a reply. Default 1 MiB. */
  maxPayload?: number;
  /** Milliseconds that a request waits unless it says otherwise. Default 1,000. */
  requestTimeout?: number;
  /** Takes what handlers throw or reject with. Default: a process warning. */
  onError?(error: unknown, subject: string): void;
  /** Default: a process warning. */
  onSlowConsumer?(notice: SlowConsumer): void;
}

export class Bus<S = Subjects> {
  readonly #router = new Router<Subscriber>();
  readonly #dispatcher = new Dispatcher();
  readonly #requests = new Requests(this.#dispatcher);
  readonly #subscribers = new Set<Subscriber>();
  readonly #options: BusOptions;
  readonly #maxPayload: number;
  readonly #host: Host;
  #state: 'open' | 'draining' | 'closed' = 'open';

  constructor(options: BusOptions = {}) {
    for (const name of ['maxPayload', 'slowAt', 'maxPending'] as const) checkLimit(name, options[name]);
    checkTimeout('requestTimeout', options.requestTimeout);
    this.#options = options;
    this.#maxPayload = options.maxPayload ?? 1024 * 1024;
    this.#host = {
      dispatcher: this.#dispatcher,
      limits: { slowAt: options.slowAt ?? 65_536, maxPending: options.maxPending ?? 524_288 },
      unroute: (subscriber) => this.#router.remove(subscriber),
      forget: (subscriber) => this.#subscribers.delete(subscriber),
      reportError: (error, subject) => this.#reportError(error, subject),
      reportSlow: (notice) => this.#reportSlow(notice),
    };
  }

  /** How many subscriptions, servers and taps have not yet closed. */
  get subscriptionCount(): number {
    return this.#subscribers.size;
  }

  get isClosed(): boolean {
    return this.#state === 'closed';
  }

  /** Throws `invalid_subject`, `max_payload` or `closed`. Having no subscriber is not an error. */
  publish<const Subject extends string>(
    subject: Subject & Declared<S, Subject> & Literal<Subject>,
    payload: NoInfer<PayloadOf<S, Subject>>,
  ): void {
    if (this.isClosed) throw refusal('closed');
    const route = this.#router.route(subject);
    this.#checkSize(subject, payload);
    const message: Message = { subject, respond: nobodyAsked };
    if (isReplySubject(subject)) this.#requests.settle({ ...message, reply: subject }, 'resolve', payload);
    else send(route, payload, message, message);
  }

  subscribe<const Pattern extends string>(
    pattern: Pattern & Declared<S, Pattern>,
    handler: (payload: NoInfer<PayloadOf<S, Pattern>>, message: Message) => unknown,
    options: SubscribeOptions = {},
  ): Subscription {
    return this.#add(pattern, false, handler as Handler, options);
  }

  /** Observes. A tap is not a responder, cannot answer, and does not see replies. */
  tap(
    pattern: string,
    handler: (payload: unknown, message: Message) => unknown,
    options: Omit<SubscribeOptions, 'queue'> = {},
  ): Subscription {
    return this.#add(pattern, true, handler, { ...options, queue: undefined });
  }

  /** Answers with what the handler returns. What it throws goes to the requester, or if there is none, to `onError`. */
  serve<const Pattern extends string>(
    pattern: Pattern & Callable<S, Pattern>,
    handler: (
      request: NoInfer<RequestOf<S, Pattern>>,
      message: Message,
    ) => NoInfer<ReplyOf<S, Pattern> | Promise<ReplyOf<S, Pattern>>>,
    options: SubscribeOptions = {},
  ): Subscription {
    const answer: Handler = async (request, message) => {
      try {
        const reply = handler(request as RequestOf<S, Pattern>, message);
        message.respond(reply instanceof Promise ? await reply : reply);
      } catch (error) {
        if (message.reply === undefined) throw error;
        this.#requests.settle(message, 'reject', error);
      }
    };
    return this.#add(pattern, false, answer, options);
  }

  /** Resolves with the first answer. Never throws: every refusal is a rejection. */
  async request<const Subject extends string>(
    subject: Subject & Callable<S, Subject> & Literal<Subject>,
    payload: NoInfer<RequestOf<S, Subject>>,
    { timeout = this.#options.requestTimeout ?? 1000, signal }: RequestOptions = {},
  ): Promise<ReplyOf<S, Subject>> {
    if (this.#state !== 'open') throw refusal(this.#state);
    const route = this.#router.route(subject);
    this.#checkSize(subject, payload);
    checkTimeout('timeout', timeout);
    signal?.throwIfAborted();

    const observed: Message = { subject, respond: nobodyAsked };
    if (route.groups.length === 0 && route.plain.every(({ isTap }) => isTap)) {
      send(route, payload, observed, observed);
      throw new BusError('no_responders', `Nothing answers on ${subject}`);
    }

    const { reply, answer } = this.#requests.open(subject, timeout, signal);
    const respond = (response: unknown): boolean => {
      this.#checkSize(subject, response);
      return this.#requests.settle(asked, 'resolve', response);
    };
    const asked: Message = { subject, reply, respond };
    send(route, payload, asked, observed);
    return (await answer) as ReplyOf<S, Subject>;
  }

  /** Resolves once everything published so far has been handed to its handlers. */
  flush(): Promise<void> {
    return this.#dispatcher.flush();
  }

  /** Drains every subscription, delivers the answers that they gave, and closes. A handler must not await this. */
  async drain(): Promise<void> {
    if (this.isClosed) throw refusal('closed');
    this.#state = 'draining';
    await Promise.all([...this.#subscribers].map((subscriber) => subscriber.drain()));
    await this.flush();
    this.close();
  }

  /** Ends every subscription now, and rejects the unanswered requests with `closed`. */
  close(): void {
    this.#state = 'closed';
    for (const subscriber of this.#subscribers) subscriber.unsubscribe();
    this.#requests.rejectAll(refusal('closed'));
  }

  #add(pattern: string, isTap: boolean, handler: Handler, options: SubscribeOptions): Subscription {
    if (this.#state !== 'open') throw refusal(this.#state);
    const subscriber = new Subscriber(this.#host, pattern, isTap, handler, options);
    if (!subscriber.isClosed) {
      this.#subscribers.add(subscriber);
      this.#router.add(subscriber);
    }
    return subscriber;
  }

  #checkSize(subject: string, payload: unknown): void {
    if (!exceeds(payload, this.#maxPayload)) return;
    throw new BusError('max_payload', `A payload on ${subject} is over ${this.#maxPayload} bytes`);
  }

  #reportError(error: unknown, subject: string): void {
    try {
      if (this.#options.onError) this.#options.onError(error, subject);
      else warn(`A handler of ${subject} failed`, error);
    } catch (errorInOnError) {
      warn(`onError failed on ${subject}`, errorInOnError);
    }
  }

  #reportSlow(notice: SlowConsumer): void {
    // Not inside `publish`: a listener that published would jump ahead of the message being routed.
    Promise.resolve()
      .then(() => {
        if (this.#options.onSlowConsumer) this.#options.onSlowConsumer(notice);
        else warn(`Slow consumer on ${notice.pattern}`, notice);
      })
      .catch((error: unknown) => this.#reportError(error, notice.pattern));
  }
}

function send(route: Route<Subscriber>, payload: unknown, message: Message, forTaps: Message): void {
  for (const subscriber of route.plain) subscriber.offer(payload, subscriber.isTap ? forTaps : message);
  for (const members of route.groups) Subscriber.nextInTurn(members).offer(payload, message);
}

function nobodyAsked(): boolean {
  return false;
}

function checkTimeout(name: string, timeout: number | undefined): void {
  if (timeout === undefined || timeout > 0) return;
  throw new BusError('invalid_option', `${name} must be above zero, not ${timeout}`);
}

function refusal(state: 'draining' | 'closed'): BusError {
  return new BusError(state, `The bus is ${state}`);
}

function warn(text: string, detail: unknown): void {
  process.emitWarning(text, { type: 'BusWarning', detail: inspect(detail) });
}
