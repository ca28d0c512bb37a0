import type { Command } from './command.js';

export const usageCommands: Record<string, Command> = {};
