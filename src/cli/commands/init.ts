import type { Command } from 'commander';

export function initCommands(_program: Command): void {}
