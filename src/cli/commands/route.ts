import type { Command } from 'commander';

export function routeCommands(_program: Command): void {}
