import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import type { Degradation } from '../../actors/health.js';
import type { JobView } from '../../actors/unattended/jobs/scheduler.js';
import type { RunView } from '../../actors/unattended/runs.js';
import type { Refusal } from '../../policies/refusal.js';
import { call, findDaemon } from '../client.js';
import { textOf } from '../input.js';
import { JSON_FLAG, type JsonOption, print, show, table, warn } from '../output.js';
import { withProgress } from '../progress.js';

interface RunOptions extends JsonOption {
  wait: boolean;
  timeLimit?: number;
  idleLimit?: number;
}

const RESTART_PATIENCE_MS = 60_000;

const timeOf = (at: number | null): string => (at === null ? '-' : new Date(at).toLocaleString('sv'));

function asMinutes(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number of minutes.');
}

export function jobsCommands(program: Command): void {
  program
    .command('run')
    .description('give an agent a task to do unattended, and print its result')
    .argument('<prompt>', 'the task, or - to read it from stdin')
    .option('--goal <text>', 'what reports call it')
    .option('--framework <name>', "instead of the config's default")
    .option('--model <name>', 'a tier or a model id')
    .option('--workspace <name>', "one of the config's workspaces")
    .option('--permissions <mode>', 'ask, read-only or autonomous')
    .option('--time-limit <minutes>', 'stop it after this long', asMinutes)
    .option('--idle-limit <minutes>', 'stop it after this long without progress', asMinutes)
    .option('--report-to <topic>', 'also give the result there')
    .option('--no-wait', "print the run's id once it is stored")
    .option(...JSON_FLAG)
    .action(run);

  const runs = program.command('runs').description('list or stop unattended runs');
  runs
    .command('list', { isDefault: true })
    .description('list the runs (the default)')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => {
      const row = ({ id, topic, status, startedAt, goal }: RunView): string[] => [
        ...[id, topic, status, timeOf(startedAt)],
        goal.replace(/\s+/g, ' ').slice(0, 60),
      ];
      show(await call<RunView[]>('/runs'), options, (all) =>
        all.length > 0
          ? table([['ID', 'TOPIC', 'STATUS', 'STARTED', 'GOAL'], ...all.map(row)])
          : 'No runs. `coppice run "<task>"` starts one.',
      );
    });
  runs
    .command('stop')
    .description('stop a run')
    .argument('<id>', 'as `coppice runs` shows it')
    .option(...JSON_FLAG)
    .action(async (id: string, options: JsonOption) => {
      await call(`/runs/${encodeURIComponent(id)}/stop`, { body: {} });
      show(await ended(id), options, ({ topic, status }) => `${topic}: ${status}`);
    });

  const jobs = program.command('jobs').description('list scheduled jobs, or run one now');
  jobs
    .command('list', { isDefault: true })
    .description('list the jobs, with their next time and last result (the default)')
    .option(...JSON_FLAG)
    .action(listJobs);
  jobs
    .command('run')
    .description('run a job now')
    .argument('<name>', 'as `coppice jobs` shows it')
    .option(...JSON_FLAG)
    .action(async (slug: string, options: JsonOption) => {
      const job = await call<JobView>(`/jobs/${encodeURIComponent(slug)}/run`, { body: {} });
      show(job, options, ({ state, topic }) => `${slug} is ${state}. Its result goes to the topic ${topic}.`);
    });
}

async function run(argument: string, options: RunOptions): Promise<void> {
  findDaemon();
  const { wait, json, timeLimit: timeLimitMinutes, idleLimit: idleLimitMinutes, ...choices } = options;
  const prompt = await textOf(argument);
  const started = await call<RunView>('/sessions/spawn', {
    body: { ...choices, prompt, timeLimitMinutes, idleLimitMinutes },
  });
  if (!wait) return show(started, options, ({ id }) => id);
  warn(`Running in ${started.topic}. It goes on if you leave; \`coppice runs stop ${started.id}\` stops it.`);
  const result = await withProgress('Running', ended(started.id));
  if (json) print(JSON.stringify(result));
  else if (result.reply !== null) print(result.reply);
  if (result.status === 'finished') return;
  warn(`coppice: the run ended as ${result.status}${result.error ? `: ${result.error.message}` : '.'}`);
  process.exitCode = 1;
}

/** Waits through a restart of the daemon, as the run does. */
async function ended(id: string): Promise<RunView> {
  for (let lostAt = Date.now(); ; await pause(200)) {
    const triedAt = Date.now();
    try {
      return await call<RunView>(`/runs/${encodeURIComponent(id)}?wait=true`);
    } catch (error) {
      if (Date.now() - triedAt > 1000) lostAt = Date.now();
      const isAway = ['connection_lost', 'not_running'].includes((error as Refusal).code);
      if (!isAway || Date.now() - lostAt > RESTART_PATIENCE_MS) throw error;
    }
  }
}

async function listJobs(options: JsonOption): Promise<void> {
  const row = ({ slug, schedule, timezone, priority, state, nextAt, last }: JobView): string[] => [
    ...[slug, `${schedule} ${timezone ?? ''}`, priority, state, timeOf(nextAt)],
    last ? `${last.outcome} at ${timeOf(last.at)}${last.detail ? `: ${last.detail}` : ''}` : '-',
  ];
  show(await call<JobView[]>('/jobs'), options, (all) =>
    all.length > 0
      ? table([['JOB', 'SCHEDULE', 'PRIORITY', 'STATE', 'NEXT', 'LAST'], ...all.map(row)])
      : `No jobs. Put one in ${join(findDaemon().home, 'jobs')}, or under "jobs" in config.json.`,
  );
  const { degraded } = await call<{ degraded: Degradation[] }>('/status');
  for (const { part, cause } of degraded) if (part === 'jobs') warn(cause);
}
