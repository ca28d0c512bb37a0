/** What a paired user's message or press does. Any of it may run again after a crash, and then changes nothing. */
import { kindOf } from '../../actors/commands/table.js';
import { incomingMessage, type Receipt } from '../../actors/inbox.js';
import { BusError } from '../../bus/index.js';
import { parseCommandLine } from '../../policies/command-line.js';
import { Refusal } from '../../policies/refusal.js';
import { plain } from '../../policies/rich-text.js';
import type { Place } from '../../store/telegram.js';
import { parseInput } from '../parse.js';
import { acceptMessage } from '../public-commands.js';
import type { ApprovalCards } from './approvals.js';
import { isGroup } from './bot.js';
import type { Bridge } from './bridge.js';
import type { Arrival } from './gathering.js';
import { WELCOME } from './intake.js';
import { isPrivateCommand } from './menu.js';
import { claim, topicAt, unlink } from './places.js';
import { STOP } from './progress.js';
import { composePrompt } from './prompt.js';
import { queuedRef } from './replies.js';
import { type Sender, textContent } from './sender.js';
import { addressedText, isUnreadable, type Press, placeOf } from './update.js';

export class Handler {
  constructor(
    private readonly bridge: Bridge,
    private readonly sender: Sender,
    private readonly cards: ApprovalCards,
    private readonly botName: string,
  ) {}

  async messages(group: Arrival[]): Promise<void> {
    const { message } = group[0] as Arrival;
    const place = placeOf(message);
    if (message.chat.is_forum) this.bridge.forums.add(place.chatId);
    this.bridge.tables.links.setGone(place, null);
    const answer = await this.#take(place, group).catch((error) => this.#explain(error));
    if (answer) this.sender.say(place, answer);
  }

  async press({ id, from, data }: Press): Promise<void> {
    const work = data.startsWith(STOP)
      ? this.#stop(data.slice(STOP.length), id, from.id)
      : this.cards.press(data);
    const text = await work.catch((error) => this.#explain(error));
    // It fails if the press is old, and then only the spinner is missed.
    await this.bridge.bot.api.answerCallbackQuery(id, { text: text.slice(0, 200) }).catch(() => {});
  }

  /** Resolves with what the bridge itself has to say, if anything. */
  async #take(place: Place, group: Arrival[]): Promise<string | undefined> {
    const { bridge } = this;
    const { message, updateId } = group[0] as Arrival;
    if (isUnreadable(message)) return 'I can take text, photos, files and voice notes, but not that.';
    const words = addressedText(wordsOf(group), this.botName);
    if (words === undefined) return undefined;

    // A caption is about its file, and forwarded words are someone else's, so neither is a command.
    const isTyped = message.text !== undefined && !message.forward_origin;
    const line = isTyped ? parseCommandLine(words) : undefined;
    if (line?.name === 'start') return WELCOME;
    if (line?.name === 'unlink') return unlink(bridge, place);
    if (line?.name === 'claim' || line?.name === 'link') {
      const answer = claim(bridge, place, line.argument);
      this.cards.reconcile();
      return answer;
    }
    const isCommand = line !== undefined && kindOf(words) !== 'prompt';
    if (isCommand && isGroup(place.chatId) && isPrivateCommand(words))
      return `/${line.name} answers in the private chat only. Send it to me there.`;
    if (isTyped && !isCommand && (await this.cards.takeReply(message, words))) return undefined;

    const topic = topicAt(bridge, place);
    const key = `telegram:${bridge.bot.id}:${updateId}:${message.message_id}`;
    if (bridge.runtime.store.messages.withKey(topic.id, key)) return undefined;
    const { text, faults } = isCommand
      ? { text: words, faults: [] }
      : await composePrompt(bridge, topic.id, group, words);
    bridge.scope.signal.throwIfAborted();
    if (text) {
      const receipt = await this.#accept(
        topic.name,
        isCommand || kindOf(text) === 'prompt' ? text : `Caption: ${text}`,
        key,
        message.from?.id,
      );
      this.#tellIfQueued(place, receipt);
    }
    return faults.join('\n');
  }

  #accept(topic: string, text: string, key: string, userId: number | undefined): Promise<Receipt> {
    const message = parseInput(incomingMessage, { topic, text, key, user: `telegram:${userId}` });
    return acceptMessage(this.bridge.runtime.bus, message);
  }

  #tellIfQueued(place: Place, { id, topicId }: Receipt): void {
    const { messages } = this.bridge.runtime.store;
    const { kind, status } = messages.get(id) ?? {};
    const ahead = messages.countOpen(topicId) - (kind === 'unrouted' ? 0 : 1);
    if (kind === 'command' || status !== 'queued' || ahead < 1) return;
    const text = `Queued, with ${ahead} ahead of it. /interrupt stops the turn in hand.`;
    this.sender.post(place, [textContent(plain(text))], 'aside', queuedRef(id));
  }

  async #stop(messageId: string, pressId: string, userId: number): Promise<string> {
    const { messages, topics } = this.bridge.runtime.store;
    const turn = messages.get(messageId);
    if (turn?.status !== 'running') return 'That turn is no longer running.';
    await this.#accept(topics.get(turn.topicId).name, '/interrupt', `telegram:press:${pressId}`, userId);
    return 'Stopping.';
  }

  /** A bug fails only its update, which would otherwise crash the bridge on every start. */
  #explain(error: unknown): string {
    if (error instanceof Refusal) return error.message;
    // The inbox or the disk is in trouble, and the update must wait for the next start.
    const isPassing =
      error instanceof BusError || String((error as { code?: string }).code).startsWith('SQLITE_');
    if (isPassing || this.bridge.scope.signal.aborted) throw error;
    this.bridge.runtime.log.error({ err: error }, 'a Telegram update failed');
    return "That could not be handled. See the daemon's log.";
  }
}

/** A client that cuts a paste short of the limit does so at a line's end, and drops the break. */
function wordsOf(group: Arrival[]): string {
  const pieces = group.map(({ message }) => message.text ?? message.caption ?? '').filter(Boolean);
  return pieces
    .map((piece, index) => (index === pieces.length - 1 || piece.length >= 4096 ? piece : `${piece}\n`))
    .join('');
}
