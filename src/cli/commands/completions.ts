import type { Command } from 'commander';

export function completionsCommands(_program: Command): void {}
