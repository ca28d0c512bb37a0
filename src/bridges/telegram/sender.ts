/**
 * Empties the outbox: one call at a time in each chat, within the chat's budget and the bot's. Progress gets only
 * what is left over. A post leaves the outbox when Telegram has taken it, or has refused it for good.
 */
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { InputFile } from 'grammy';
import { announce, SYSTEM_TOPIC } from '../../actors/turns.js';
import { isInside } from '../../policies/permissions.js';
import { Refusal } from '../../policies/refusal.js';
import { type Formatted, plain, split } from '../../policies/rich-text.js';
import { freeAt, type Limit, spareShare, spend } from '../../policies/send-budget.js';
import type { Content, Place, Post, RANKS } from '../../store/telegram.js';
import { absolutePath } from '../../terminal/paths.js';
import { addressOf, BotError, grammy, isGroup } from './bot.js';
import type { Bridge } from './bridge.js';
import { markGone, moveChat } from './places.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'telegram-outbox.degraded': { cause: string };
    'telegram-outbox.healed': object;
  }
}

/** A post is given up once this many sends of it have had no clear outcome. */
const MAX_SENDS = 3;
const REPEAT_NOTE = '\n\n(Sent again, as the first try was not confirmed.)';
const GIVEN_UP = 'A Telegram post could not be delivered';
const MAX_UPLOAD_BYTES = 50 * 1024 * 1024;
const PLACE_GONE = /thread not found|chat not found|topic_(closed|deleted)|not enough rights/i;
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

export const textContent = (part: Formatted): Content => ({ type: 'text', ...part });

interface Offer {
  chatId: number;
  call(): Promise<unknown>;
}

export class Sender {
  /** Called after each post that had a `ref`, and when a chat has moved. */
  onCardsChanged = (): void => {};
  readonly #busy = new Map<number, Promise<void>>();
  /** The posts that are being sent. One may move to another chat meanwhile, which must not send it too. */
  readonly #sending = new Set<number>();
  readonly #offers = new Map<string, Offer>();
  /** Failures in a row, of each chat whose posts are held up. */
  readonly #failures = new Map<number, number>();
  #sentAt: number[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly bridge: Bridge) {
    bridge.scope.defer(() => clearTimeout(this.#timer));
  }

  /** Resolves when the calls that are under way have been recorded. */
  settled(): Promise<unknown> {
    return Promise.all(this.#busy.values());
  }

  post(
    place: Place,
    contents: Content[],
    rank: keyof typeof RANKS = 'answer',
    ref: string | null = null,
  ): void {
    const { runtime, tables, scope } = this.bridge;
    runtime.store.lightly(() => {
      for (const content of contents) tables.outbox.add(place, content, rank, ref);
    });
    queueMicrotask(scope.guard(() => this.pump()));
  }

  say(place: Place, text: string): void {
    this.post(place, split(plain(text)).map(textContent));
  }

  /** A call that is made if the chat has allowance to spare. It replaces the last offer of that key. */
  offer(key: string, offer: Offer): void {
    this.#offers.set(key, offer);
    this.pump();
  }

  withdrawOffer(key: string): void {
    this.#offers.delete(key);
  }

  /** For a call that is not a message and does not matter. It is skipped while the chat is told to wait. */
  async aside(chatId: number, call: () => Promise<unknown>): Promise<void> {
    const { tables, scope } = this.bridge;
    if (tables.budgets.of(chatId).pausedUntil > Date.now()) return;
    await call().catch(scope.guard((error: BotError) => this.#honourWait(chatId, error)));
  }

  pump(): void {
    const { tables, options, scope } = this.bridge;
    if (scope.signal.aborted) return;
    clearTimeout(this.#timer);
    let wakeAt = Infinity;
    const start = (chatId: number, limits: Limit[], work: () => Promise<void>): void => {
      // A call that is under way counts against the bot's limit until it is answered, and then pumps again.
      const room = options.limits.bot.messages - this.#busy.size;
      if (this.#busy.has(chatId) || room < 1) return;
      const at = Math.max(
        freeAt(tables.budgets.of(chatId), limits),
        freeAt({ pausedUntil: 0, sentAt: this.#sentAt }, [{ ...options.limits.bot, messages: room }]),
      );
      if (at > Date.now()) wakeAt = Math.min(wakeAt, at);
      else this.#busy.set(chatId, this.#run(chatId, work));
    };
    const waiting = tables.outbox.chats();
    for (const chatId of this.#failures.keys()) if (!waiting.includes(chatId)) this.#release(chatId);
    // The wait may have been asked of a progress line, or before a restart.
    for (const chatId of waiting)
      if (tables.budgets.of(chatId).pausedUntil > Date.now())
        this.#degrade(chatId, 'Telegram has asked the bot to wait.');
    for (const chatId of waiting) {
      const seq = tables.outbox.nextOf(chatId);
      if (this.#sending.has(seq)) continue;
      start(chatId, this.#limitsOf(chatId), () => {
        this.#sending.add(seq);
        return this.#deliver(tables.outbox.get(seq)).finally(() => this.#sending.delete(seq));
      });
    }
    for (const [key, { chatId, call }] of this.#offers) {
      if (waiting.includes(chatId)) continue;
      start(chatId, this.#limitsOf(chatId).map(spareShare), () => {
        this.#offers.delete(key);
        return this.aside(chatId, call);
      });
    }
    if (wakeAt < Infinity)
      this.#timer = setTimeout(
        scope.guard(() => this.pump()),
        Math.min(wakeAt - Date.now(), 3_600_000),
      );
  }

  #limitsOf(chatId: number): Limit[] {
    const { chat, group } = this.bridge.options.limits;
    return isGroup(chatId) ? [chat, group] : [chat];
  }

  async #run(chatId: number, work: () => Promise<void>): Promise<void> {
    const { runtime, tables, options, scope } = this.bridge;
    try {
      await work();
      const sentAt = spend(tables.budgets.of(chatId).sentAt, this.#limitsOf(chatId), Date.now());
      runtime.store.lightly(() => tables.budgets.update(chatId, { sentAt }));
      this.#sentAt = spend(this.#sentAt, [options.limits.bot], Date.now());
      this.#busy.delete(chatId);
      this.pump();
    } catch (error) {
      if (!scope.signal.aborted) scope.crash(error);
    }
  }

  async #deliver(post: Post): Promise<void> {
    const { runtime, tables, bot } = this.bridge;
    const { chatId } = post;
    if (post.sends >= MAX_SENDS) return this.#giveUp(post, `${MAX_SENDS} sends of it were not confirmed.`);
    try {
      // While Telegram is out of reach only this harmless call is tried, so an outage uses up no post's sends.
      if (this.#failures.has(chatId) && post.sends > 0) await bot.api.getMe();
    } catch (error) {
      return this.#holdUp(chatId, error as BotError);
    }
    runtime.store.lightly(() => tables.outbox.setSends(post.seq, post.sends + 1));
    try {
      const messageId = await this.#send(post);
      runtime.store.lightly(() => {
        tables.outbox.remove(post.seq);
        if (post.ref) tables.cards.update(post.ref, { messageId });
      });
      if (post.ref) this.onCardsChanged();
      this.#release(chatId);
    } catch (error) {
      // A bug counts as a send too, so that no post can crash the bridge for ever.
      if (!(error instanceof BotError || error instanceof Refusal)) throw error;
      if (error instanceof Refusal || !error.mayHaveArrived) tables.outbox.setSends(post.seq, post.sends);
      this.#recover(post, error);
    }
  }

  /** Resolves with the id of the message. */
  async #send({ content, sends, ...place }: Post): Promise<number> {
    const { api, uploads } = this.bridge.bot;
    const { chatId } = place;
    if (content.type === 'text') {
      const { entities, buttons } = content;
      const text = content.text + (sends > 0 ? REPEAT_NOTE : '');
      const reply_markup = buttons && { inline_keyboard: buttons };
      return (await api.raw.sendMessage({ ...addressOf(place), text, entities, reply_markup, ...NO_PREVIEW }))
        .message_id;
    }
    if (content.type === 'edit' || content.type === 'delete') {
      const { messageId } = content;
      if (content.type === 'delete') await api.deleteMessage(chatId, messageId);
      else
        await api.editMessageText(chatId, messageId, content.text, {
          entities: content.entities,
          ...NO_PREVIEW,
        });
      return messageId;
    }
    const document =
      content.type === 'document'
        ? new grammy.InputFile(Buffer.from(content.text), content.name)
        : await readAttachment(content);
    return (await uploads.raw.sendDocument({ ...addressOf(place), document })).message_id;
  }

  #recover(post: Post, error: BotError | Refusal): void {
    const { seq, chatId, content } = post;
    const { outbox } = this.bridge.tables;
    if (error instanceof BotError && ![400, 403, 413].includes(Number(error.code))) {
      this.#holdUp(chatId, error);
      return;
    }
    this.#release(chatId);
    if (error instanceof BotError && error.migratedTo) {
      moveChat(this.bridge, chatId, error.migratedTo);
      this.onCardsChanged();
    } else if ('entities' in content && content.entities.length > 0 && /entit|url/i.test(error.message)) {
      outbox.rewrite(seq, { ...content, entities: [] });
    } else if ('messageId' in content) {
      // The message is gone, or already reads so.
      outbox.remove(seq);
    } else if (error.code === 403 || (error.code === 400 && PLACE_GONE.test(error.message))) {
      markGone(this.bridge, post, error.message);
    } else if (content.type === 'attachment') {
      outbox.rewrite(seq, textContent(plain(`${content.path} was not attached. ${error.message}`)));
    } else {
      this.#giveUp(post, error.message);
    }
  }

  #giveUp({ seq, chatId, content }: Post, cause: string): void {
    const { runtime, tables } = this.bridge;
    tables.outbox.remove(seq);
    this.#release(chatId);
    runtime.log.warn({ chatId, cause }, 'a Telegram post was given up');
    // Telling of a lost notice of this kind would never end.
    if ('messageId' in content || (content.type === 'text' && content.text.startsWith(GIVEN_UP))) return;
    announce(
      runtime,
      SYSTEM_TOPIC,
      `${GIVEN_UP} to chat ${chatId}. ${cause} Replies are kept in their topic's history.`,
    );
  }

  #holdUp(chatId: number, error: BotError): void {
    this.#degrade(chatId, error.message);
    const failures = this.#failures.get(chatId) ?? 0;
    this.#failures.set(chatId, failures + 1);
    this.#pause(chatId, error.retryAfterMs ?? Math.min(500 * 2 ** failures, 30_000));
  }

  #degrade(chatId: number, cause: string): void {
    if (this.#failures.size === 0) this.bridge.runtime.bus.publish('telegram-outbox.degraded', { cause });
    if (!this.#failures.has(chatId)) this.#failures.set(chatId, 0);
  }

  #release(chatId: number): void {
    if (this.#failures.delete(chatId) && this.#failures.size === 0)
      this.bridge.runtime.bus.publish('telegram-outbox.healed', {});
  }

  #honourWait(chatId: number, { retryAfterMs }: BotError): void {
    if (retryAfterMs) this.#pause(chatId, retryAfterMs);
  }

  #pause(chatId: number, ms: number): void {
    const { budgets } = this.bridge.tables;
    budgets.update(chatId, {
      pausedUntil: Math.max(budgets.of(chatId).pausedUntil, Math.ceil(Date.now() + ms)),
    });
  }
}

/** The path is judged now and not when the reply came, as a link may have been put in its place since. */
async function readAttachment({ path, workspace }: { path: string; workspace: string }): Promise<InputFile> {
  const refuse = (fault: string): Refusal => new Refusal('bad_attachment', fault);
  const unreadable = (): never => {
    throw refuse('There is no such file, or it cannot be read.');
  };
  const real = absolutePath(workspace, path);
  if (!isInside(workspace, real)) throw refuse('It lies outside the workspace.');
  const facts = await stat(real).catch(unreadable);
  if (!facts.isFile() || facts.size === 0) throw refuse('It is empty, or is not a file.');
  if (facts.size > MAX_UPLOAD_BYTES) throw refuse('Telegram takes 50 MB at most.');
  return new grammy.InputFile(
    await readFile(real).catch(unreadable),
    basename(real).replace(/[\p{Cc}";]/gu, '_'),
  );
}
