import type { Command } from 'commander';

export function jobsCommands(_program: Command): void {}
