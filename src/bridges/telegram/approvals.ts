/**
 * Shows each open request of a linked topic as a card with buttons, or one card for each of its questions, and
 * updates the cards once it is answered anywhere. A button names one request, and so can answer no other.
 */
import { within } from '../../actors/binding.js';
import { Refusal } from '../../policies/refusal.js';
import { revealed } from '../../policies/revealed.js';
import { concat, type Formatted, fromMarkdown, plain, styled } from '../../policies/rich-text.js';
import type { Approval, ApprovalOutcome } from '../../store/approvals.js';
import type { Button, Card, Content, Place } from '../../store/telegram.js';
import { COMMIT } from '../public-commands.js';
import type { Bridge } from './bridge.js';
import { longText } from './replies.js';
import type { Sender } from './sender.js';
import type { ChatMessage } from './update.js';

const OUTCOMES: Record<ApprovalOutcome, string> = {
  allowed: '✓ Allowed',
  denied: '✗ Denied',
  expired: '✗ Expired with no answer, and so denied',
  withdrawn: 'No longer needed: it was answered in the terminal, or the turn ended',
};

const stale = (): Refusal => new Refusal('approval_closed', 'That request is no longer open.');
const refOf = (id: string, part: number): string => `${id}:${part}`;
const partOf = ({ ref }: Card): number => Number(ref.split(':').at(-1));

export class ApprovalCards {
  constructor(
    private readonly bridge: Bridge,
    private readonly sender: Sender,
  ) {
    bridge.runtime.bus.subscribe('approval.*.*', () => this.reconcile(), within(bridge.scope));
  }

  reconcile(): void {
    const { runtime, tables } = this.bridge;
    runtime.store.lightly(() => {
      for (const approval of runtime.store.approvals.open()) {
        const link = tables.links.of(approval.topicId);
        if (link && !link.gone) this.#ask(link, approval);
      }
      for (const card of tables.cards.ofKind('approval')) this.#closeIfOver(card);
    });
  }

  /** `data` is a button's: `<approval id>:<part>:<choice>`. Resolves with a word for whoever pressed it. */
  async press(data: string): Promise<string> {
    const at = data.lastIndexOf(':');
    const choice = data.slice(at + 1);
    const card = this.bridge.tables.cards.get(data.slice(0, at));
    const approval = card && this.bridge.runtime.store.approvals.get(card.about);
    if (!card || approval?.status !== 'open') throw stale();
    const { id, call } = approval;
    if (choice === 'allow' || choice === 'session' || choice === 'deny') {
      const decision = choice === 'deny' ? 'deny' : 'allow';
      const scope = choice === 'session' ? 'session' : 'once';
      await this.bridge.runtime.bus.request('approval.answer', { id, decision, scope }, COMMIT);
      return choice === 'deny' ? 'Denied.' : 'Allowed.';
    }
    const option = call.questions?.[partOf(card)]?.options[Number(choice)];
    if (option === undefined) throw stale();
    return this.#answer(card, approval, option);
  }

  /** False unless the message is a reply to an open question. */
  async takeReply({ chat, reply_to_message }: ChatMessage, text: string): Promise<boolean> {
    if (!reply_to_message) return false;
    const card = this.bridge.tables.cards
      .ofKind('approval')
      .find(({ chatId, messageId }) => chatId === chat.id && messageId === reply_to_message.message_id);
    const approval = card && this.bridge.runtime.store.approvals.get(card.about);
    if (!card || approval?.status !== 'open' || !approval.call.questions?.length) return false;
    await this.#answer(card, approval, text);
    return true;
  }

  async #answer(card: Card, { id, call }: Approval, answer: string): Promise<string> {
    const { cards } = this.bridge.tables;
    cards.update(card.ref, { answer });
    const answers = (call.questions ?? []).map((_, part) => cards.get(refOf(id, part))?.answer ?? '');
    if (answers.includes('')) return 'Noted. Another question is still open.';
    await this.bridge.runtime.bus.request('approval.answer', { id, decision: 'allow', answers }, COMMIT);
    return 'Answered.';
  }

  #ask(place: Place, approval: Approval): void {
    const { cards } = this.bridge.tables;
    for (let part = 0; part < (approval.call.questions?.length || 1); part++) {
      const ref = refOf(approval.id, part);
      if (cards.get(ref)) continue;
      const { contents, choices } = describe(approval, part);
      const last = contents.pop() as Content & { type: 'text' };
      const button = ([choice, text]: Choice): Button => ({ text, callback_data: `${ref}:${choice}` });
      const shown = JSON.stringify(last);
      cards.add({ ref, kind: 'approval', about: approval.id, chatId: place.chatId, messageId: null, shown });
      // The buttons come last, under all that there is to read.
      this.sender.post(place, contents, 'approval');
      this.sender.post(place, [{ ...last, buttons: choices.map((row) => row.map(button)) }], 'approval', ref);
    }
  }

  #closeIfOver(card: Card): void {
    const { runtime, tables } = this.bridge;
    const { ref, about, chatId, messageId, shown } = card;
    const approval = runtime.store.approvals.get(about);
    const status = approval?.status ?? 'withdrawn';
    if (status === 'open') return;
    if (messageId === null && tables.outbox.holds(ref)) return;
    tables.cards.remove(ref);
    if (messageId === null) return;
    const answer = approval?.answers?.[partOf(card)];
    const scope = approval?.scope === 'session' ? ' for this session' : '';
    const outcome = answer ? `✓ Answered: ${answer.slice(0, 200).toWellFormed()}` : OUTCOMES[status] + scope;
    const closed = concat(JSON.parse(shown as string) as Formatted, `\n\n${outcome}`);
    this.sender.post({ chatId, threadId: 0 }, [{ type: 'edit', messageId, ...closed }], 'aside');
  }
}

type Choice = [value: string, label: string];

function describe(
  { call, reason, likeness }: Approval,
  part: number,
): { contents: Content[]; choices: Choice[][] } {
  const titled = (title: string, format: (text: string) => Formatted) => (text: string) =>
    concat(styled(title, { type: 'bold' }), '\n', format(text));
  const question = call.questions?.[part];
  if (question) {
    const text = `${question.question}\n\nChoose one, or reply to this message in your own words.`;
    const options = question.options
      .slice(0, 20)
      .map((label, index): Choice[] => [[String(index), label || '…']]);
    return {
      contents: longText(text, 'question.txt', titled(reason, plain)),
      choices: [...options, [['deny', 'Decline']]],
    };
  }
  const decide: Choice[] = [
    ['allow', 'Allow'],
    ['deny', 'Deny'],
  ];
  if (call.kind === 'plan')
    return { contents: longText(call.summary, 'plan.md', titled(reason, fromMarkdown)), choices: [decide] };
  const asCode = (text: string): Formatted =>
    styled(text, { type: 'pre', language: call.kind === 'edit' ? 'diff' : undefined });
  return {
    contents: longText(revealed(call.summary), 'request.txt', titled(`${call.tool}: ${reason}`, asCode)),
    choices: likeness === null ? [decide] : [decide, [['session', 'Allow for this session']]],
  };
}
