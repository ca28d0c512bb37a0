import { type Command, Option } from 'commander';
import type { DoctorOptions } from '../doctor.js';
import { JSON_FLAG } from '../output.js';
import type { ServiceOptions } from '../service.js';

export function operationsCommands(program: Command): void {
  program
    .command('doctor')
    .description('check the config, tmux, the CLIs, their logins and hooks, and the store')
    .addOption(
      new Option('--diagnose', 'have an agent with no tools explain the crash log').conflicts('live'),
    )
    .addOption(new Option('--framework <name>', 'the agent that diagnoses').implies({ diagnose: true }))
    .option('--live', 'also send a few small prompts through each adapter of the running daemon')
    .option(...JSON_FLAG)
    .action(async (options: DoctorOptions) => (await import('../doctor.js')).doctor(options));

  program
    .command('service')
    .description('write a unit that runs coppice in this folder, and leaves agents running across restarts')
    .addOption(
      new Option('--manager <name>', 'the service manager')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--print', 'print it instead')
    .option('--force', 'replace a unit that differs')
    .action(async (options: ServiceOptions) => (await import('../service.js')).writeService(options));
}
