import type { Command } from 'commander';

export function inspectCommands(_program: Command): void {}
