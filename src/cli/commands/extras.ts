import type { Command } from 'commander';

export function extrasCommands(_program: Command): void {}
