/** One connection to NATS, with the stream and bucket that coppice keeps there. What it serves ends with it. */
import { readFileSync } from 'node:fs';
import {
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
} from '@nats-io/jetstream';
import { type KV, Kvm } from '@nats-io/kv';
import {
  connect,
  createInbox,
  credsAuthenticator,
  type Msg,
  type NatsConnection,
} from '@nats-io/transport-node';
import type { Logger } from 'pino';
import { Refusal } from '../../policies/refusal.js';
import { expandHome } from '../../terminal/paths.js';
import { refusalOf } from '../http/errors.js';
import { Joiner, split } from './parts.js';
import { type Names, namesUnder } from './protocol.js';
import type { NatsSettings } from './settings.js';

const TIMEOUT_MS = 3000;

type Failure = { error: { code: string; message: string; status: number } };

export class Wire {
  private constructor(
    readonly connection: NatsConnection,
    readonly names: Names,
    readonly manager: JetStreamManager,
    readonly streams: JetStreamClient,
    readonly leases: KV,
    /** The bucket's own setting counts, whichever node made it. */
    readonly leaseMs: number,
    private readonly log: Logger,
  ) {}

  static async open(settings: NatsSettings['nats'], log: Logger): Promise<Wire> {
    const { url = '', user, password, token, credentialsFile, tls, prefix } = settings;
    const names = namesUnder(prefix);
    const read = (path: string | undefined): string | undefined =>
      path && readFileSync(expandHome(path), 'utf8');
    const connection = await connect({
      servers: url,
      name: 'coppice',
      user,
      pass: password,
      token,
      authenticator: credentialsFile
        ? credsAuthenticator(readFileSync(expandHome(credentialsFile)))
        : undefined,
      tls:
        tls || url.startsWith('tls:')
          ? { ca: read(tls?.caFile), cert: read(tls?.certFile), key: read(tls?.keyFile) }
          : undefined,
      inboxPrefix: `${names.workers}.inbox`,
      reconnect: false,
      noAsyncTraces: true,
      timeout: TIMEOUT_MS,
      pingInterval: 2000,
    });
    try {
      const manager = await jetstreamManager(connection, { timeout: TIMEOUT_MS });
      const streams = manager.jetstream();
      const subjects = [`${names.workers}.report`];
      await manager.streams.add({ name: names.reports, subjects, retention: RetentionPolicy.Workqueue });
      // A direct read may come from a replica that is behind.
      const leases = await new Kvm(streams).create(names.leases, {
        ttl: settings.leaseMs,
        allow_direct: false,
      });
      return new Wire(connection, names, manager, streams, leases, (await leases.status()).ttl, log);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** At most once: on a connection that has just closed, it does nothing. */
  publish(subject: string, value: unknown, reply?: string): void {
    if (this.connection.isClosed()) return;
    for (const { data, headers } of this.#split(value))
      this.connection.publish(subject, data, { headers, reply });
  }

  /** Resolves once the stream has it. */
  async persist(subject: string, value: unknown): Promise<void> {
    for (const { data, headers } of this.#split(value))
      await this.streams.publish(subject, data, { headers });
  }

  /** Hears what is published to `subject`, and answers it where that is asked for. Returns the way to stop. */
  serve<Request>(
    subject: string,
    handle: (request: Request, subject: string) => unknown,
    queue?: string,
  ): () => void {
    const joiner = new Joiner<Msg>();
    const answer = async (message: Msg): Promise<void> => {
      let reply: unknown;
      try {
        const whole = joiner.take(message);
        if (!whole) return;
        reply = await handle(whole.value as Request, message.subject);
      } catch (error) {
        const refusal = refusalOf(error);
        if (!refusal) this.log.error({ err: error, subject }, 'a NATS message could not be handled');
        const { code, message, status } =
          refusal ?? new Refusal('internal', "Something went wrong. See the daemon's log.", 500);
        reply = { error: { code, message, status } } satisfies Failure;
      }
      if (message.reply && this.#mayAnswer(message.subject, message.reply))
        this.publish(message.reply, reply);
    };
    const subscription = this.connection.subscribe(subject, {
      queue,
      callback: (error, message) => void (error ? this.connection.close() : answer(message)),
    });
    return () => subscription.unsubscribe();
  }

  /** Rejects with the other side's refusal, or with one of its own if nothing answers. */
  request<Answer>(subject: string, value: unknown, timeout = TIMEOUT_MS): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const inbox = createInbox(`${this.names.workers}.inbox`);
      const joiner = new Joiner<Msg>();
      const unanswered = new Refusal('node_unavailable', 'No worker answered.', 503);
      const timer = setTimeout(() => subscription.unsubscribe(), timeout).unref();
      const callback = (error: Error | null, message: Msg): void => {
        const whole =
          error || message.headers?.code === 503 ? { value: { error: unanswered } } : joiner.take(message);
        if (!whole) return;
        const failure = (whole.value as Partial<Failure> | null)?.error;
        if (failure) reject(new Refusal(failure.code, failure.message, failure.status));
        else resolve(whole.value as Answer);
        subscription.unsubscribe();
      };
      const subscription = this.connection.subscribe(inbox, { callback });
      void subscription.closed.then(() => {
        clearTimeout(timer);
        reject(unanswered);
      });
      this.publish(subject, value, inbox);
    });
  }

  /** NATS lets a client name any reply subject, so an outsider could otherwise have us publish where it may not. */
  #mayAnswer(subject: string, reply: string): boolean {
    const { open, workers } = this.names;
    return (
      subject.startsWith(`${workers}.`) ||
      ![`${open}.`, `${workers}.`, '$'].some((ours) => reply.startsWith(ours))
    );
  }

  #split(value: unknown): ReturnType<typeof split> {
    return split(value, this.connection.info?.max_payload ?? 1024 * 1024);
  }
}
