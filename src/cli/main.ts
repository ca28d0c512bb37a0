#!/usr/bin/env node
/** The `coppice` command. Whatever is heavy is imported only by the command that needs it. */
import { Command } from 'commander';
import { VERSION } from '../policies/version.js';
import { approvalCommands } from './commands/approvals.js';
import { capabilitiesCommands } from './commands/capabilities.js';
import { completionsCommands } from './commands/completions.js';
import { daemonCommands } from './commands/daemon.js';
import { feedbackCommands } from './commands/feedback.js';
import { initCommands } from './commands/init.js';
import { inspectCommands } from './commands/inspect.js';
import { jobsCommands } from './commands/jobs.js';
import { observeCommands } from './commands/observe.js';
import { operationsCommands } from './commands/operations.js';
import { routeCommands } from './commands/route.js';
import { topicCommands } from './commands/topics.js';
import { workerCommands } from './commands/worker.js';
import { MANUAL, warn } from './output.js';

const GROUPS = {
  'Set up and run:': [daemonCommands, initCommands, operationsCommands, workerCommands],
  'Talk to agents:': [topicCommands, approvalCommands, completionsCommands, routeCommands, jobsCommands],
  'Look inside:': [observeCommands, inspectCommands, capabilitiesCommands, feedbackCommands],
};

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

for (const [heading, registers] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const register of registers) register(program);
}
program.helpCommand('help [command]', 'show how a command is used');

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

program.parseAsync().catch((error: Error) => {
  warn(`coppice: ${error.message}`);
  process.exit(1);
});
