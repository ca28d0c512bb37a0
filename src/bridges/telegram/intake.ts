/**
 * Takes updates, polled or forwarded. `commit` checks each sender and returns once the rest is on disk; they are
 * then handled in order within each place, and marked only afterwards, so a crash repeats work and loses none.
 */
import { setTimeout as pause } from 'node:timers/promises';
import type { StoredUpdate } from '../../store/telegram.js';
import type { Bridge } from './bridge.js';
import { type Arrival, gather } from './gathering.js';
import type { Handler } from './handler.js';
import type { Held } from './home-files.js';
import { isFromUser, usersOf } from './people.js';
import { linkSystemTopic, moveChat } from './places.js';
import type { Sender } from './sender.js';
import { type ChatMessage, isFromPerson, placeOf, type Update } from './update.js';

/** Telegram redelivers for a day, and may reuse ids after a week. */
const REMEMBER_MS = 3 * 86_400_000;
/** Each is answered once, so that strangers cannot make the bot flood. */
const MAX_REFUSED = 100;

export const WELCOME = 'Write here to talk to your agent. /help lists the commands.';

export class Intake {
  /** What waits in each place. The first is being gathered or handled. */
  readonly #queues = new Map<string, Arrival[]>();
  readonly #refused = new Set<number>();
  #handler: Handler | undefined;

  constructor(
    private readonly bridge: Bridge,
    private readonly sender: Sender,
  ) {}

  /** Nothing is handled until the bot's name is known, as a command may be meant for another. */
  open(handler: Handler): void {
    if (this.#handler) return;
    this.#handler = handler;
    for (const stored of this.bridge.tables.updates.unhandled()) this.#enqueue(stored);
  }

  commit(batch: Held[]): void {
    const { runtime, tables, bot } = this.bridge;
    const fresh = runtime.store.transaction(() => {
      tables.updates.forgetBefore(Date.now() - REMEMBER_MS);
      return batch.flatMap(({ update, receivedAt }) => {
        const stored = tables.updates.add(bot.id, update.update_id, receivedAt, JSON.stringify(update));
        if (!stored) return [];
        if (this.#admit(update)) return stored;
        tables.updates.markHandled(stored.seq);
        return [];
      });
    });
    for (const stored of fresh) this.#enqueue(stored);
  }

  #admit({ message, callback_query: press }: Update): boolean {
    const { bridge } = this;
    if (press) {
      if (usersOf(bridge).includes(press.from.id)) return true;
      const text = 'You are not paired with this bot.';
      void this.sender.aside(press.from.id, () => bridge.bot.api.answerCallbackQuery(press.id, { text }));
      return false;
    }
    if (!message) return false;
    const { chat, migrate_from_chat_id: oldId, migrate_to_chat_id: newId } = message;
    if (oldId || newId) {
      moveChat(bridge, oldId ?? chat.id, newId ?? chat.id);
      this.sender.onCardsChanged();
    }
    if (!isFromPerson(message)) return false;
    if (bridge.files.pair(message)) {
      bridge.runtime.log.info({ user: chat.id }, 'a Telegram user is paired');
      linkSystemTopic(bridge);
      this.sender.say(placeOf(message), `Paired. ${WELCOME}`);
      return false;
    }
    if (isFromUser(bridge, message)) return true;
    this.#refuse(message);
    return false;
  }

  /** Other members of a group are passed over in silence. */
  #refuse(message: ChatMessage): void {
    const { chat, from, sender_chat } = message;
    if (!sender_chat && chat.id !== from?.id) return;
    if (this.#refused.has(chat.id) || this.#refused.size >= MAX_REFUSED) return;
    this.#refused.add(chat.id);
    this.bridge.runtime.log.warn({ user: from?.id, chat: chat.id }, 'a Telegram sender is not paired');
    this.sender.say(
      placeOf(message),
      sender_chat
        ? 'Anonymous messages are not authorised, as the sender cannot be checked. Post under your own name.'
        : `You are not paired with this bot. Send it the code from \`coppice init\`. Your user id is ${chat.id}.`,
    );
  }

  #enqueue({ seq, receivedAt, body }: StoredUpdate): void {
    const handler = this.#handler;
    if (!handler) return;
    const { update_id: updateId, message, callback_query: press } = JSON.parse(body) as Update;
    const { guard } = this.bridge.scope;
    if (press) {
      // A press waits for nothing: Stop must work while a file is being fetched.
      guard(() => handler.press(press).then(() => this.#markHandled([{ seq }])))();
    } else if (message) {
      const key = Object.values(placeOf(message)).join(':');
      const queue = this.#queues.get(key) ?? [];
      this.#queues.set(key, queue);
      // The rest of the batch is queued first, as it may belong to the same turn.
      if (queue.push({ seq, updateId, receivedAt, message }) === 1)
        queueMicrotask(guard(() => this.#drain(key, handler)));
    }
  }

  async #drain(key: string, handler: Handler): Promise<void> {
    const { signal } = this.bridge.scope;
    const queue = this.#queues.get(key) as [Arrival, ...Arrival[]];
    while (queue.length > 0) {
      const { group, closesAt } = gather(queue);
      if (closesAt > Date.now()) {
        await pause(closesAt - Date.now(), undefined, { signal });
        continue;
      }
      await handler.messages(group);
      this.#markHandled(group);
      for (const arrival of group) queue.splice(queue.indexOf(arrival), 1);
    }
    this.#queues.delete(key);
  }

  #markHandled(handled: { seq: number }[]): void {
    const { runtime, tables, scope } = this.bridge;
    scope.signal.throwIfAborted();
    runtime.store.lightly(() => {
      for (const { seq } of handled) tables.updates.markHandled(seq);
    });
  }
}
