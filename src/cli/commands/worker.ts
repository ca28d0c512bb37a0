import { setTimeout as pause } from 'node:timers/promises';
import type { Command } from 'commander';
import { findHome, readAddress } from '../../app/home.js';
import { call, findDaemon } from '../client.js';
import { print } from '../output.js';

export function workerCommands(program: Command): void {
  const worker = program
    .command('worker')
    .description("run agents for a daemon elsewhere, through the NATS server in this home's nats.url")
    .action(async () => {
      const { Lifeline } = await import('../../app/lifeline/index.js');
      await new Lifeline({
        home: findHome(),
        env: { ...process.env, COPPICE_ROLE: 'worker' },
        onFirstReady: ({ workspace }) =>
          print(`This worker runs agents in ${workspace}. See it with \`coppice status\`.`),
      }).run();
      process.exit();
    });

  worker
    .command('drain')
    .description('hand each topic over once its turn has ended, and then stop')
    .action(async () => {
      const { home } = findDaemon();
      const { node } = await call<{ node: string }>('/worker/drain', { body: {} });
      print(`${node} takes no new work, and stops when its turns have ended.`);
      while (readAddress(home)) await pause(50);
      print('Drained.');
    });
}
