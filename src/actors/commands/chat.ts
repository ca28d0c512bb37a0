import type { Command } from './command.js';

export const chatCommands: Record<string, Command> = {};
