/**
 * Takes messages from other agents. A plain question from a trusted one gets a read-only session of its own; anything
 * else, and any doubt, goes to the thread's topic. A peer's token lets it do nothing but this, and read its answers.
 */
import { createHash, randomUUID } from 'node:crypto';
import { z } from 'zod';
import {
  intentPrompt,
  isQuestion,
  mayPipe,
  pipePrompt,
  summaryPrompt,
  TRUST_LEVELS,
  topicPrompt,
} from '../../policies/peers.js';
import { Refusal } from '../../policies/refusal.js';
import type { Message } from '../../store/messages.js';
import { type PeerMessage, PeerMessages } from '../../store/peers.js';
import { complete } from '../completions/complete.js';
import { enqueue } from '../enqueue.js';
import { incomingMessage, messageText } from '../inbox.js';
import { redactorOf } from '../inspector/redaction.js';
import type { Runtime } from '../runtime.js';
import { describeTurn, type Turn, turnEnded } from '../turns.js';

const peer = z.strictObject({
  token: z.string().min(24),
  trust: z.enum(TRUST_LEVELS).default('untrusted'),
  quality: z.number().min(0).max(100).optional(),
});
type Peer = z.infer<typeof peer> & { name: string };

export const peerSettings = z.object({
  peers: z
    .record(
      z.string().regex(/^[\w.-]{1,40}$/, 'must be up to 40 letters, digits, dots, dashes or underscores'),
      peer,
    )
    .refine(
      (peers) => new Set(Object.values(peers).map(({ token }) => token)).size === Object.keys(peers).length,
      'two peers have the same token',
    )
    .default({}),
});

export const digestOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/** What a peer sends. Parsing puts its token's digest in the token's place, since the bus can be watched. */
export const peerMessage = z.strictObject({
  token: z.string().transform(digestOf),
  thread: z
    .string()
    .regex(/^[\w.:-]{1,100}$/, 'must be up to 100 letters, digits or any of _.:-')
    .default('main'),
  text: messageText,
  /** A second message from the peer with the same key is the first one again. */
  key: incomingMessage.shape.key,
  wait: z.boolean().default(false),
});
export type PeerRequest = z.infer<typeof peerMessage>;

export type PeerAnswer = Pick<PeerMessage, 'id' | 'mode'> & Pick<Turn, 'status' | 'reply' | 'error'>;

export const PEER_TOPIC = 'peer:';
export const PIPE_TOPIC = 'pipe:';
const MAX_OPEN_PER_PEER = 20;

export class Reception {
  readonly record: PeerMessages;
  /** By their token's digest, so that the time of a look-up tells nothing of any token. */
  readonly #peers: Map<string, Peer>;
  /** The peer of each message that is being classified. */
  readonly #arriving: string[] = [];

  constructor(private readonly runtime: Runtime<z.infer<typeof peerSettings>>) {
    this.record = new PeerMessages(runtime.store.db);
    this.#peers = new Map(
      Object.entries(runtime.config.peers).map(([name, it]) => [digestOf(it.token), { ...it, name }]),
    );
  }

  identify(digest: string): Peer {
    const known = this.#peers.get(digest);
    if (!known) throw new Refusal('unauthorized', 'That is not the token of a peer in config.json.', 401);
    return known;
  }

  async receive(request: PeerRequest, signal: AbortSignal): Promise<PeerAnswer> {
    const from = this.identify(request.token);
    const id = this.#repeated(from, request) ?? (await this.#admit(from, request, signal));
    return this.answer(from, id, request.wait, signal);
  }

  async answer({ name }: Peer, id: string, wait: boolean, signal: AbortSignal): Promise<PeerAnswer> {
    const { runtime } = this;
    const { mode } = this.record.get(name, id) ?? {};
    if (!mode) throw new Refusal('not_found', `You have no message ${JSON.stringify(id)}.`, 404);
    const message = wait ? await turnEnded(runtime, id, signal) : (runtime.store.messages.get(id) as Message);
    const { status, reply, error } = describeTurn(message, '');
    const scrub = redactorOf(runtime).known;
    return {
      id,
      mode,
      status,
      reply: reply && scrub(reply),
      error: error && { ...error, message: scrub(error.message) },
    };
  }

  #repeated({ name }: Peer, { key, text, thread }: PeerRequest): string | undefined {
    const earlier = key === undefined ? undefined : this.record.withKey(name, key);
    if (earlier && (earlier.text !== text.toWellFormed() || earlier.thread !== thread))
      throw new Refusal('key_reused', 'That key was used for another message.', 409);
    return earlier?.id;
  }

  async #admit(from: Peer, request: PeerRequest, signal: AbortSignal): Promise<string> {
    const { name } = from;
    const { text, thread } = request;
    const inHand = [...this.#arriving, ...this.record.open().map(({ peer }) => peer)];
    if (inHand.filter((it) => it === name).length >= MAX_OPEN_PER_PEER)
      throw new Refusal(
        'too_many',
        `You have ${MAX_OPEN_PER_PEER} messages in hand. Wait for an answer.`,
        429,
      );

    const hasRoom = (): boolean =>
      mayPipe(from, text, this.record.open().filter(({ mode }) => mode === 'pipe').length);
    this.#arriving.push(name);
    try {
      const asks = hasRoom() && isQuestion((await this.#ask(intentPrompt(text), signal)) ?? '');
      const history = asks ? this.record.history(name, thread, 20) : [];
      const summary =
        history.length === 0
          ? ''
          : ((await this.#ask(summaryPrompt(history), signal)) ?? 'The summary is unavailable.');
      // Others may have come meanwhile, this message's twin among them.
      return (
        this.#repeated(from, request) ??
        this.#commit(from, request, asks && hasRoom() ? 'pipe' : 'interactive', summary)
      );
    } finally {
      this.#arriving.splice(this.#arriving.indexOf(name), 1);
    }
  }

  #commit(
    { name, trust }: Peer,
    { text, thread, key }: PeerRequest,
    mode: PeerMessage['mode'],
    summary: string,
  ): string {
    const { store, config } = this.runtime;
    return store.transaction(() => {
      const isPipe = mode === 'pipe';
      const topic = store.topics.ensure(
        isPipe ? `${PIPE_TOPIC}${name}:${randomUUID().slice(-12)}` : `${PEER_TOPIC}${name}:${thread}`,
      );
      // `autonomous`, here or on a worker, was granted for the owner's own messages.
      const mustAsk = trust !== 'autonomous';
      const isReadOnly = isPipe || config.permissions === 'read-only';
      store.topics.update(topic.id, { permissions: isReadOnly ? 'read-only' : mustAsk ? 'ask' : null });
      const id = enqueue(
        this.runtime,
        topic,
        isPipe ? pipePrompt(name, text, summary) : topicPrompt(name, text),
        `peer:${name}`,
      );
      this.record.add({ id, peer: name, thread, key: key ?? null, mode, text: text.toWellFormed() });
      return id;
    });
  }

  async #ask(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    try {
      return (
        await complete(this.runtime, { prompt, caller: 'peers', model: 'fast', timeoutMs: 30_000 }, signal)
      ).text;
    } catch (error) {
      signal.throwIfAborted();
      this.runtime.log.warn(
        { cause: (error as Error).message },
        "a peer's message was not classified or summarised",
      );
      return undefined;
    }
  }
}
