import { setTimeout as pause } from 'node:timers/promises';
import type { Command } from 'commander';
import type { ApprovalView } from '../../actors/approvals.js';
import type { SessionView } from '../../actors/session/session-list.js';
import type { Turn } from '../../actors/turns.js';
import type { Status } from '../../bridges/http/routes/system.js';
import type { TopicView } from '../../bridges/http/routes/topics.js';
import { Refusal } from '../../policies/refusal.js';
import type { AttachCommand } from '../../terminal/index.js';
import { call, findDaemon } from '../client.js';
import { textOf } from '../input.js';
import { JSON_FLAG, type JsonOption, print, show, table, warn } from '../output.js';
import { withProgress } from '../progress.js';
import { describeApproval } from './approvals.js';
import { describeHoldUp } from './observe.js';

interface SendOptions extends JsonOption {
  wait: boolean;
  framework?: string;
  model?: string;
}

const RESTART_PATIENCE_MS = 60_000;

const pathOf = (topic: string, rest: string): string => `/topics/${encodeURIComponent(topic)}/${rest}`;

export function topicCommands(program: Command): void {
  program
    .command('send')
    .description('send a message or a /command to a topic, and print the reply')
    .argument('<topic>', 'any name; a new one starts a new conversation')
    .argument('<text>', 'the message, or - to read it from stdin')
    .option('--no-wait', "print the message's id once it is stored")
    .option('--framework <name>', 'for this message alone')
    .option('--model <name>', 'a tier or a model id, for this message alone')
    .option(...JSON_FLAG)
    // A message may start with a dash.
    .allowUnknownOption()
    .action(send);

  program
    .command('topics')
    .description('list the newest 100 topics, awake or asleep')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => show(await call<TopicView[]>('/topics'), options, describeTopics));

  program
    .command('messages')
    .description("list a topic's messages and replies")
    .argument('<topic>', 'its name')
    .option(...JSON_FLAG)
    .action(async (topic: string, options: JsonOption) => {
      const describe = (turn: Turn): string =>
        `> ${turn.text}\n${turn.reply ?? `[${turn.error?.message ?? turn.status}]`}`;
      show(
        await call<Turn[]>(pathOf(topic, 'messages')),
        options,
        (turns) => turns.map(describe).join('\n\n') || 'No messages. `coppice topics` lists the topics.',
      );
    });

  program
    .command('attach')
    .description("join a topic's live terminal; leave with Ctrl-b d")
    .argument('<topic>', 'its name')
    .action(async (topic: string) => {
      if (!process.stdin.isTTY) throw new Refusal('no_terminal', 'Run `coppice attach` in a terminal.');
      const { command, args, cwd } = await call<AttachCommand>(pathOf(topic, 'attach'), { body: {} });
      const { spawnSync } = await import('node:child_process');
      // Our server is not the one that this terminal may already be in.
      const env = { ...process.env, TMUX: undefined };
      process.exitCode = spawnSync(command, args, { cwd, env, stdio: 'inherit' }).status ?? 1;
    });
}

function describeTopics(topics: TopicView[]): string {
  if (topics.length === 0) return 'No topics. `coppice send <topic> <text>` starts one.';
  const rows = topics.map(({ name, state, framework, open }) => [name, state, framework, String(open)]);
  return table([['TOPIC', 'STATE', 'FRAMEWORK', 'IN HAND'], ...rows]);
}

async function send(topic: string, argument: string, options: SendOptions): Promise<void> {
  findDaemon();
  const { wait, framework, model } = options;
  const body = { text: await textOf(argument), framework, model };
  const waits = reportWaits(topic);
  process.once('SIGINT', () => {
    warn('\nThe agent goes on. `coppice messages` will show its reply, and sending /interrupt stops it.');
    process.exit(130);
  });
  const sent = sendAcrossRestarts(pathOf(topic, `messages?wait=${wait}`), body);
  const turn = await withProgress(waits.describe, sent).finally(waits.stop);

  if (turn.notice) warn(turn.notice);
  if (options.json) print(JSON.stringify(turn));
  else if (!wait) print(turn.id);
  else if (turn.reply !== null) print(turn.reply);
  if (wait && turn.status !== 'answered') {
    warn(
      turn.error
        ? `coppice: the turn failed (${turn.error.code}): ${turn.error.message}`
        : 'coppice: the turn was interrupted.',
    );
    process.exitCode = 1;
  }
}

/** The key makes each further try the same message. */
async function sendAcrossRestarts(path: string, body: object): Promise<Turn> {
  const headers = { 'idempotency-key': `cli-${process.pid}-${Date.now()}-${Math.random()}` };
  let lostAt = Date.now();
  for (;;) {
    const triedAt = Date.now();
    try {
      return await call<Turn>(path, { body, headers });
    } catch (error) {
      if (!['connection_lost', 'not_running'].includes((error as Refusal).code)) throw error;
      if (Date.now() - triedAt > 1000) lostAt = Date.now();
      if (Date.now() - lostAt > RESTART_PATIENCE_MS) throw error;
      await pause(100);
    }
  }
}

/** Says once on stderr what a slow turn is waiting for. */
function reportWaits(topic: string): { describe(): string; stop(): void } {
  const said = new Set<string>();
  let session: SessionView | undefined;
  const report = async (): Promise<string[]> => {
    const [{ sessions, heldUp }, approvals] = await Promise.all([
      call<Status>('/status'),
      call<ApprovalView[]>('/approvals'),
    ]);
    session = sessions.find((it) => it.topic === topic);
    return [
      ...(session?.cause ? [`Waiting: ${session.cause}`] : []),
      ...(heldUp.includes(topic) ? [describeHoldUp(topic)] : []),
      ...approvals.filter((approval) => approval.topic === topic).map(describeApproval),
    ];
  };
  const timer = setInterval(async () => {
    for (const line of await report().catch(() => ['The daemon is away. Waiting for it to come back.'])) {
      if (!said.has(line)) warn(line);
      said.add(line);
    }
  }, 1000);
  return {
    describe: () => (session ? `${session.framework} is ${session.state}` : 'Waiting for a session'),
    stop: () => clearInterval(timer),
  };
}
