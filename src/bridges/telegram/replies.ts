/** Puts in the outbox every message that ends in a linked topic, whoever began it, and its session's outages. */

import { within } from '../../actors/binding.js';
import { wantedPlacement } from '../../actors/session/placement.js';
import { takeAttachments } from '../../policies/attachments.js';
import { headlineOf } from '../../policies/outage.js';
import { concat, type Formatted, fromMarkdown, plain, split, styled } from '../../policies/rich-text.js';
import type { Message } from '../../store/messages.js';
import type { Content, Link } from '../../store/telegram.js';
import { isGroup } from './bot.js';
import type { Bridge } from './bridge.js';
import { isPrivateCommand } from './menu.js';
import { ownersPlace } from './people.js';
import { type Sender, textContent } from './sender.js';

/** A text of more parts than this also comes as a file. */
const FEW_PARTS = 3;
/** Beyond this, the rest of a text is in the file alone. */
const MAX_SHOWN = 100_000;
const MAX_ATTACHMENTS = 10;

export const queuedRef = (messageId: string): string => `queued:${messageId}`;

/** The posts that carry a text of any length, the file first. */
export function longText(source: string, name: string, format: (shown: string) => Formatted): Content[] {
  const isCut = source.length > MAX_SHOWN;
  const rest = isCut ? `\n\n… The rest is in ${name}.` : '';
  const parts = split(concat(format(source.slice(0, MAX_SHOWN)), rest)).map(textContent);
  return isCut || parts.length > FEW_PARTS ? [{ type: 'document', name, text: source }, ...parts] : parts;
}

export function relayReplies(bridge: Bridge, sender: Sender): void {
  const { runtime, tables, scope } = bridge;
  const { links, outbox } = tables;

  const tellHealed = (link: Link | undefined): void => {
    if (!link?.outage) return;
    links.setOutage(link.topicId, null);
    sender.say(link, 'The session has recovered.');
  };

  const relayDue = (): void =>
    runtime.store.lightly(() => {
      for (const id of outbox.takeDue()) {
        const message = runtime.store.messages.get(id);
        const link = message && links.of(message.topicId);
        if (!message || !link) continue;
        // A session that was degraded before a restart does not know that it has healed.
        if (message.kind === 'prompt' && message.status === 'answered') tellHealed(link);
        const isSecret = isGroup(link.chatId) && isPrivateCommand(message.text);
        const place = isSecret ? ownersPlace(bridge) : link;
        outbox.withdraw(queuedRef(id));
        if (place) sender.post(place, contentsOf(bridge, message));
      }
    });

  const options = within(scope);
  runtime.bus.subscribe('turn.*.ended', ({ topicId }) => links.of(topicId) && relayDue(), options);
  runtime.bus.subscribe(
    'session.*.healed',
    ({ topicId }) => runtime.store.lightly(() => tellHealed(links.of(topicId))),
    options,
  );
  const tellOutage = ({
    topicId,
    outage,
    cause = '',
  }: {
    topicId: number;
    outage?: string;
    cause?: string;
  }): void => {
    const link = links.of(topicId);
    if (!link || link.gone || !outage || link.outage === outage) return;
    const shown = isGroup(link.chatId) ? headlineOf(cause) : cause;
    runtime.store.lightly(() => {
      links.setOutage(topicId, outage);
      sender.say(link, `${shown}\n\nYour messages are kept, and will be answered when this is mended.`);
    });
  };
  runtime.bus.subscribe('session.*.degraded', tellOutage, options);
  relayDue();
  runtime.sessions.all().forEach(tellOutage);
}

function contentsOf({ runtime }: Bridge, message: Message): Content[] {
  const { kind, origin, status, reply, notice, errorMessage, topicId } = message;
  const { text, paths } = kind === 'prompt' ? takeAttachments(reply ?? '') : { text: reply ?? '', paths: [] };
  // coppice's own words hold names and paths, which must stay as they are.
  const format = kind === 'prompt' || text.includes('```') ? fromMarkdown : plain;
  const typed = origin === 'terminal' ? `In the terminal: ${message.text.slice(0, 300)}` : '';
  const opening = typed ? concat(styled(typed, { type: 'blockquote' }), '\n') : '';
  const remarks = [
    status === 'interrupted' && 'Interrupted.',
    status === 'failed' && (kind === 'command' ? errorMessage : `Failed: ${errorMessage}`),
    paths.length > MAX_ATTACHMENTS && `Only the first ${MAX_ATTACHMENTS} files are attached.`,
    notice,
  ].filter(Boolean);
  const closing = remarks.length > 0 ? `${text ? '\n\n' : ''}${remarks.join('\n')}` : '';

  const contents = longText(text, 'reply.md', (shown) => concat(opening, format(shown), closing));
  for (const path of paths.slice(0, MAX_ATTACHMENTS))
    contents.push({ type: 'attachment', path, workspace: wantedPlacement(runtime, topicId).workspace });
  if (contents.length > 0 || reply === null) return contents;
  const unformatted = longText(text, 'reply.md', plain);
  return unformatted.length > 0 ? unformatted : [textContent(plain('(The reply is blank.)'))];
}
