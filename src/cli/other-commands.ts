import type { Command } from 'commander';
import { approvalCommands } from './commands/approvals.js';
import { capabilitiesCommands } from './commands/capabilities.js';
import { completionsCommands } from './commands/completions.js';
import { feedbackCommands } from './commands/feedback.js';
import { initCommands } from './commands/init.js';
import { inspectCommands } from './commands/inspect.js';
import { jobsCommands } from './commands/jobs.js';
import { operationsCommands } from './commands/operations.js';
import { routeCommands } from './commands/route.js';
import { workerCommands } from './commands/worker.js';
import { HEADINGS } from './output.js';

const GROUPS = {
  [HEADINGS.run]: [initCommands, operationsCommands, workerCommands],
  [HEADINGS.talk]: [approvalCommands, completionsCommands, routeCommands, jobsCommands],
  [HEADINGS.look]: [inspectCommands, capabilitiesCommands, feedbackCommands],
};

export function otherCommands(program: Command): void {
  for (const [heading, registers] of Object.entries(GROUPS)) {
    for (const register of registers) register(program.commandsGroup(heading));
  }
}
