import type { Command } from './command.js';

export const extrasCommands: Record<string, Command> = {};
