import { setTimeout as pause } from 'node:timers/promises';
import type { Command } from 'commander';
import { findHome, readAddress } from '../../app/home.js';
import { Refusal } from '../../policies/refusal.js';
import { call, demoLink, findDaemon } from '../client.js';
import { print } from '../output.js';
import { withProgress } from '../progress.js';
import type { StartOptions } from '../start.js';

export function daemonCommands(program: Command): void {
  program
    .command('start')
    .description('run the daemon in the foreground; agents keep running when it stops')
    .option('--demo', 'use the real CLIs with a scripted model and a temporary home')
    .option('--or-demo', 'fall back to the demo if no CLI is logged in')
    .action(async (options: StartOptions) => {
      await (await import('../start.js')).start(options);
      process.exit();
    });

  program
    .command('stop')
    .description('stop the daemon, leaving agents running for the next start')
    .option('--all', 'end the agents too')
    .action(({ all = false }: { all?: boolean }) => withProgress('Stopping', stop(all)));
}

async function stop(all: boolean): Promise<void> {
  const { lifelinePid } = await import('../../app/lock.js');
  let home = findHome();
  let hasAnswered = false;
  try {
    home = findDaemon().home;
    await promptly(call('/stop', { body: { all } }));
    hasAnswered = true;
  } catch (error) {
    if (!(error instanceof Refusal) || !(all || lifelinePid(home))) throw error;
  }
  // A daemon that is hung or between restarts cannot be asked, but its lifeline can.
  const lifeline = lifelinePid(home);
  if (lifeline && !hasAnswered) process.kill(lifeline, 'SIGTERM');
  while ((lifeline && lifelinePid(home) === lifeline) || (hasAnswered && readAddress(home))) await pause(10);
  if (all && !hasAnswered) await (await import('../../app/daemon.js')).endAgents(home);
  print(
    all || home === demoLink()
      ? 'Stopped, and the agents with it.'
      : 'Stopped. Agents keep running; `coppice stop --all` ends them.',
  );
}

/** For a call that must not wait on a daemon that has hung. */
export function promptly<Answer>(answer: Promise<Answer>): Promise<Answer> {
  const timeUp = pause(5000, undefined, { ref: false }).then(() => {
    throw new Refusal('connection_lost', 'The daemon did not answer. `coppice stop` ends it even so.');
  });
  return Promise.race([answer, timeUp]);
}
