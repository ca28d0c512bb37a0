import type { Command } from 'commander';

export function capabilitiesCommands(_program: Command): void {}
