/** Every command, the same in any channel. Any other `/word` is text for the agent. */
import { parseCommandLine } from '../../policies/command-line.js';
import type { Message } from '../../store/messages.js';
import { capabilityCommands } from '../capabilities/commands.js';
import { chatCommands } from './chat.js';
import type { Command } from './command.js';
import { feedback } from './feedback.js';
import { lifeline } from './lifeline.js';
import { flush } from './notices.js';
import { route } from './route.js';
import { interrupt, restart, sessions, status } from './session.js';
import { usageCommands } from './usage.js';

type Usage = Omit<Command, 'run'>;

/** These wait their turn in the queue, and are then typed into the CLI. */
const CLI_COMMANDS = new Map<string, Usage>([
  ['clear', { summary: 'Start the conversation afresh' }],
  ['compact', { argument: '[what to keep]', summary: "Shorten the agent's context" }],
]);

const help: Command = {
  summary: 'List the commands',
  run: () =>
    listCommands()
      .map(({ name, argument, summary }) => `/${name}${argument ? ` ${argument}` : ''}: ${summary}`)
      .join('\n'),
};

export const COMMANDS = new Map<string, Command>(
  Object.entries({
    route,
    interrupt,
    restart,
    status,
    sessions,
    lifeline,
    ...usageCommands,
    ...chatCommands,
    ...capabilityCommands,
    flush,
    feedback,
    help,
  }),
);

export function listCommands(): (Usage & { name: string })[] {
  return [...COMMANDS, ...CLI_COMMANDS].map(([name, { argument, summary, isPrivate }]) => ({
    name,
    argument,
    summary,
    isPrivate,
  }));
}

export function kindOf(text: string): Message['kind'] {
  const line = parseCommandLine(text);
  const usage = line && (COMMANDS.get(line.name) ?? CLI_COMMANDS.get(line.name));
  if (!line || !usage || (line.argument && !usage.argument)) return 'prompt';
  return COMMANDS.has(line.name) ? 'command' : 'cli-command';
}
