#!/usr/bin/env node
/** The `coppice` command. Whatever is heavy is imported only by the command that needs it. */
import { Command } from 'commander';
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
import { warn } from './output.js';

const program = new Command('coppice')
  .description('Keeps Claude Code and Codex sessions running, and lets you reach them.')
  .showHelpAfterError('(add --help to see how it is used)');

for (const register of [
  daemonCommands,
  topicCommands,
  approvalCommands,
  observeCommands,
  workerCommands,
  capabilitiesCommands,

  operationsCommands,
  completionsCommands,
  initCommands,
  routeCommands,
  jobsCommands,
  inspectCommands,
  feedbackCommands,
])
  register(program);

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

program.parseAsync().catch((error: Error) => {
  warn(`coppice: ${error.message}`);
  process.exit(1);
});
