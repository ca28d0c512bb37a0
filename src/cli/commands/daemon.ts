import { setTimeout as pause } from 'node:timers/promises';
import type { Command } from 'commander';
import { findHome, readAddress } from '../../app/home.js';
import { Refusal } from '../../policies/refusal.js';
import { call, findDaemon } from '../client.js';
import { print } from '../output.js';
import type { StartOptions } from '../start.js';

export function daemonCommands(program: Command): void {
  program
    .command('start')
    .description('run the daemon in the foreground; agents keep running when it stops')
    .option('--demo', 'use the real CLIs with a scripted model and a temporary home')
    .option('--or-demo', 'fall back to the demo if no CLI is logged in')
    .action(async (options: StartOptions) => (await import('../start.js')).start(options));

  program
    .command('stop')
    .description('stop the daemon, leaving agents running for the next start')
    .option('--all', 'end the agents too')
    .action(({ all = false }: { all?: boolean }) => stop(all));
}

async function stop(all: boolean): Promise<void> {
  try {
    const { home } = findDaemon();
    await call('/stop', { body: { all } });
    while (readAddress(home)) await pause(10);
  } catch (error) {
    if (!all || !(error instanceof Refusal) || error.code !== 'not_running') throw error;
    await (await import('../../app/daemon.js')).endAgents(findHome());
  }
  print(
    all
      ? 'Stopped, and the agents with it.'
      : 'Stopped. Agents keep running; `coppice stop --all` ends them.',
  );
}
