/** Who may use the bot: those listed in the config, and those who have paired. */
import type { Place } from '../../store/telegram.js';
import type { Bridge } from './bridge.js';
import type { ChatMessage } from './update.js';

export type People = Pick<Bridge, 'options' | 'files'>;

/** The first is the owner. */
export const usersOf = ({ options, files }: People): number[] => [
  ...options.allowedUsers,
  ...files.pairedUsers(),
];

export const isFromUser = (people: People, { from, sender_chat }: ChatMessage): boolean =>
  from !== undefined && !sender_chat && usersOf(people).includes(from.id);

export function ownersPlace(people: People): Place | undefined {
  const [chatId] = usersOf(people);
  return chatId === undefined ? undefined : { chatId, threadId: 0 };
}
