import type { Command } from 'commander';

export function initCommands(program: Command): void {
  program
    .command('init')
    .description('set up config.json and a Telegram bot, and print a pairing code')
    .action(async () => (await import('../init.js')).init());
}
