import type { Command } from 'commander';
import type { Decision } from '../../actors/routing/adviser.js';
import { call } from '../client.js';
import { JSON_FLAG, type JsonOption, show, table } from '../output.js';

export function routeCommands(program: Command): void {
  program
    .command('route')
    .description('say which framework and model a task would get, without running it')
    .argument('<task...>', 'the task, in your own words')
    .option('--user <name>', 'whose choices apply (default: owner)')
    .option('--description <text>', 'a few words that help to classify the task')
    .option('--framework <name>', 'the framework to use where the catalogue names none')
    .option(...JSON_FLAG)
    .action(async (words: string[], { json, ...options }: JsonOption) => {
      const decision = await call<Decision>('/route', { body: { task: words.join(' '), ...options } });
      show(decision, { json }, () => table(Object.entries(decision)));
    });
}
