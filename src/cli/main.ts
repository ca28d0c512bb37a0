#!/usr/bin/env node
/** The `coppice` command. Whatever is heavy is imported only by the command that needs it. */
import { Command } from 'commander';
import { VERSION } from '../policies/version.js';
import { daemonCommands } from './commands/daemon.js';
import { observeCommands } from './commands/observe.js';
import { topicCommands } from './commands/topics.js';
import { HEADINGS, MANUAL, warn } from './output.js';

const FIRST_STEPS = `
To begin, run \`coppice start\` in your project's folder, or \`coppice start --demo\`
with no account. Then, in another terminal: coppice send notes "Hello"

Config and state are in $COPPICE_HOME (default: ~/.coppice).
The manual is in ${MANUAL}`;

const program = new Command('coppice')
  .description('Keeps Claude Code and Codex sessions running, and lets you reach them.')
  .version(VERSION, '--version', 'print the version')
  // After a command's name, `--version` may be a message.
  .enablePositionalOptions()
  .addHelpText('after', FIRST_STEPS)
  .showHelpAfterError('(add --help to see how it is used)')
  .configureOutput({
    outputError: (text, write) =>
      write(
        /too many arguments for '(send|ask|run)'/.test(text)
          ? `${text}Put the text in quotes, and check how the options are spelt.\n`
          : text,
      ),
  });

daemonCommands(program.commandsGroup(HEADINGS.run));
topicCommands(program.commandsGroup(HEADINGS.talk));
observeCommands(program.commandsGroup(HEADINGS.look));
// Loading the rest would be a tenth of the time that an everyday command takes.
if (!program.commands.some((command) => command.name() === process.argv[2]))
  (await import('./other-commands.js')).otherCommands(program);
program.helpCommand('help [command]', 'show how a command is used');

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

program.parseAsync().catch((error: Error) => {
  warn(`coppice: ${error.message}`);
  process.exit(1);
});
