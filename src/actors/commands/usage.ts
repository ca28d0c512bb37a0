import { describeUsage } from '../../policies/usage.js';
import { costSnapshot, usageWindows } from '../completions/usage.js';
import type { Command } from './command.js';

const quota: Command = {
  summary: 'Show usage and when it resets',
  run: (runtime) =>
    describeUsage(usageWindows(runtime), costSnapshot(runtime)) ||
    'No CLI has reported its usage yet. They do so after a reply, when logged in with a subscription.',
};

export const usageCommands: Record<string, Command> = { quota, q: { ...quota, summary: 'Short for /quota' } };
