/** The command menu: every channel-neutral command, and those that are about a chat. */
import { kindOf, listCommands } from '../../actors/commands/table.js';
import { parseCommandLine } from '../../policies/command-line.js';
import type { Bot } from './bot.js';

const CHAT_COMMANDS = [
  { name: 'claim', summary: 'Link this chat to an existing topic', isPrivate: false },
  { name: 'unlink', summary: 'Part this chat from its topic', isPrivate: false },
];

export function isPrivateCommand(text: string): boolean {
  const name = parseCommandLine(text)?.name;
  return (
    kindOf(text) !== 'prompt' && listCommands().some((command) => command.name === name && command.isPrivate)
  );
}

export async function registerMenu({ api }: Bot): Promise<void> {
  const all = [...listCommands(), ...CHAT_COMMANDS].filter(({ name }) => /^[a-z0-9_]{1,32}$/.test(name));
  const entries = (commands: typeof all) =>
    commands.map(({ name, summary }) => ({ command: name, description: summary.slice(0, 256) }));
  await api.setMyCommands(entries(all.filter(({ isPrivate }) => !isPrivate)), {
    scope: { type: 'all_group_chats' },
  });
  await api.setMyCommands(entries(all));
}
