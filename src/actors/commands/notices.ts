import type { Command } from './command.js';

export const noticesCommands: Record<string, Command> = {};
