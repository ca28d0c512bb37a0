/**
 * While a turn runs: the typing action and, once it has taken a while, one edited line with the tool in use, the
 * time so far and a Stop button. The line is deleted when the turn ends, also if that was before a restart.
 */
import { within } from '../../actors/binding.js';
import type { Link } from '../../store/telegram.js';
import { addressOf } from './bot.js';
import type { Bridge } from './bridge.js';
import { queuedRef } from './replies.js';
import type { Sender } from './sender.js';

export const STOP = 'stop:';

const TYPING_AFTER_MS = 250;
const LINE_AFTER_MS = 2000;
/** A typing action lasts five seconds. */
const TICK_MS = 4500;

interface Running {
  id: string;
  topicId: number;
  since: number;
  tool?: string;
  timer?: NodeJS.Timeout;
}

export function showProgress(bridge: Bridge, sender: Sender): void {
  const { runtime, tables, options, scope, bot } = bridge;
  const { messages, approvals } = runtime.store;
  const turns = new Map<number, Running>();

  const sweep = (): void => {
    for (const { ref, about, chatId, messageId } of tables.cards.ofKind('progress')) {
      if (messages.get(about)?.endedAt === null) continue;
      runtime.store.lightly(() => {
        tables.cards.remove(ref);
        sender.post({ chatId, threadId: 0 }, [{ type: 'delete', messageId: messageId as number }], 'aside');
      });
    }
  };

  const stop = (topicId: number): void => {
    const turn = turns.get(topicId);
    if (!turn) return;
    clearTimeout(turn.timer);
    sender.withdrawOffer(turn.id);
    turns.delete(topicId);
  };

  const showLine = async (link: Link, { id, since, tool }: Running): Promise<void> => {
    const ref = STOP + id;
    const text = `Working for ${toTheSecond(Date.now() - since)}${tool ? `\n${tool}` : ''}`.toWellFormed();
    const extras = {
      reply_markup: { inline_keyboard: [[{ text: 'Stop', callback_data: ref }]] },
      link_preview_options: { is_disabled: true },
    };
    const card = tables.cards.get(ref);
    if (card)
      return void (await bot.api.editMessageText(card.chatId, card.messageId as number, text, extras));
    const sent = await bot.api.raw.sendMessage({
      ...addressOf(link),
      text,
      disable_notification: true,
      ...extras,
    });
    tables.cards.add({
      ref,
      kind: 'progress',
      about: id,
      chatId: link.chatId,
      messageId: sent.message_id,
      shown: null,
    });
    sweep();
  };

  const tick = (turn: Running): void => {
    const link = tables.links.of(turn.topicId);
    if (!link || link.gone || messages.get(turn.id)?.status !== 'running') {
      stop(turn.topicId);
      return;
    }
    const untilLine = turn.since + LINE_AFTER_MS - Date.now();
    turn.timer = setTimeout(
      scope.guard(() => tick(turn)),
      untilLine > 0 ? untilLine : TICK_MS,
    );
    // The agent is waiting for a person, and is not at work.
    if (approvals.open(turn.topicId).length > 0) return;
    // A forum's General is thread 1 for this method alone.
    const thread = link.threadId || (bridge.forums.has(link.chatId) ? 1 : undefined);
    void sender.aside(link.chatId, () =>
      bot.api.sendChatAction(link.chatId, 'typing', { message_thread_id: thread }),
    );
    if (untilLine <= 0) sender.offer(turn.id, { chatId: link.chatId, call: () => showLine(link, turn) });
  };

  const begin = ({ id, topicId }: { id: string; topicId: number }, since = Date.now()): void => {
    if (!tables.links.of(topicId)) return;
    stop(topicId);
    if (tables.outbox.holds(queuedRef(id)))
      runtime.store.lightly(() => tables.outbox.withdraw(queuedRef(id)));
    if (!options.progress) return;
    const turn: Running = { id, topicId, since };
    turn.timer = setTimeout(
      scope.guard(() => tick(turn)),
      TYPING_AFTER_MS,
    );
    turns.set(topicId, turn);
  };

  const { bus } = runtime;
  const bound = within(scope);
  bus.subscribe('turn.*.started', (turn) => begin(turn), bound);
  bus.subscribe(
    'turn.*.ended',
    ({ id, topicId }) => {
      if (turns.get(topicId)?.id === id) stop(topicId);
      sweep();
    },
    bound,
  );
  bus.subscribe(
    'agent.*.*',
    ({ topicId, tool, summary = '' }, { subject }) => {
      const turn = turns.get(topicId);
      if (turn && subject.endsWith('.tool'))
        turn.tool = `${tool}: ${summary.split('\n', 1)[0]?.slice(0, 100)}`;
      if (turn && subject.endsWith('.tool_ended')) turn.tool = undefined;
    },
    bound,
  );
  scope.defer(() => [...turns.keys()].forEach(stop));
  sweep();
  for (const message of messages.topicsWithWork().flatMap((topicId) => messages.running(topicId)))
    begin(message, message.createdAt);
}

function toTheSecond(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
