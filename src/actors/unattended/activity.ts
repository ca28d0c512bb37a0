/**
 * What a topic's agent is doing, as far as can be seen from outside: its hooks, transcript, screen and commands.
 * Events only note a fact. The looking is done when a sentinel asks.
 */
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { frameworks } from '../../frameworks/index.js';
import { stillText } from '../../policies/triage.js';
import type { OpenCall } from '../../store/open-calls.js';
import type { Session } from '../../store/sessions.js';
import type { Scope } from '../../supervisors/index.js';
import { effortOf } from '../../terminal/effort.js';
import { listProcesses, type ProcessInfo, withDescendants } from '../../terminal/processes.js';
import { within } from '../binding.js';
import { AgentPane, type Sight } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { recordsOf } from './records.js';

export interface Observation {
  session: Session;
  sight: Sight;
  /** The open tool calls that can take long. A shell call counts only while it has processes. */
  calls: OpenCall[];
  /** The processes of the open shell calls. */
  commands: ProcessInfo[];
  /** Changes with any sign of progress, and means the same after a restart of the daemon. */
  progress: string;
  /** How long there has been none. */
  quietMs: number;
}

/** Some systems give a process's start in whole seconds. */
const START_SLACK_MS = 1000;
const BOOT_MS = 5000;

/** Undefined if the topic has no live pane. */
export async function lookAt(runtime: Runtime, topicId: number): Promise<Sight | undefined> {
  const session = runtime.store.sessions.get(topicId);
  return session?.pane
    ? new AgentPane(runtime, session.pane, frameworks[session.framework]).look()
    : undefined;
}

export class Activity {
  /** When the agent last finished a tool call or a reply. */
  workedAt = 0;
  #promptedAt = 0;
  #quiet: { progress: string; since: number } | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly topicId: number,
    scope: Scope,
  ) {
    runtime.bus.subscribe(`session.${topicId}.*`, () => this.startAfresh(), within(scope));
    runtime.bus.subscribe(
      `agent.${topicId}.*`,
      (_, { subject }) => {
        const type = subject.slice(subject.lastIndexOf('.') + 1);
        this.startAfresh();
        if (type === 'tool_ended' || type === 'replied') this.workedAt = Date.now();
        if (type === 'prompted') this.#promptedAt = Date.now();
      },
      within(scope),
    );
  }

  startAfresh(): void {
    this.#quiet = undefined;
  }

  /** Undefined while the agent waits for a person or for a check of its reply: that is no stall. */
  async observe(signal: AbortSignal): Promise<Observation | undefined> {
    const { store, takeovers } = this.runtime;
    const { topicId } = this;
    const session = store.sessions.get(topicId);
    const isAgentsMove =
      store.messages.running(topicId).some(({ delivery }) => delivery !== 'replied') &&
      store.approvals.open(topicId).length === 0 &&
      !takeovers.has(topicId);
    const sight = isAgentsMove ? await lookAt(this.runtime, topicId) : undefined;
    if (!session || !sight) return void this.startAfresh();

    const open = recordsOf(this.runtime).openCalls.of(topicId);
    const commands = await this.#commands(session, open);
    const effort = await effortOf(commands.map(({ pid }) => pid));
    signal.throwIfAborted();
    const progress = createHash('sha256')
      .update(`${sizeOf(session.transcript)} ${effort} ${stillText(sight.screen.lines)}`)
      .digest('base64');
    if (this.#quiet?.progress !== progress) this.#quiet = { progress, since: Date.now() };
    const calls = open.filter(({ kind }) =>
      kind === 'shell' ? commands.length > 0 : kind !== 'read' && kind !== 'edit',
    );
    return { session, sight, calls, commands, progress, quietMs: Date.now() - this.#quiet.since };
  }

  /** Whether nothing has moved since an observation, as while a model was judging it. */
  async isUnchanged({ progress, quietMs }: Observation, signal: AbortSignal): Promise<boolean> {
    const now = await this.observe(signal);
    return now?.progress === progress && now.quietMs >= quietMs;
  }

  async #commands({ pane, agentPid, framework }: Session, open: OpenCall[]): Promise<ProcessInfo[]> {
    const opened = open.filter(({ kind }) => kind === 'shell').map(({ at }) => at);
    if (opened.length === 0) return [];
    const since = Math.max(Math.min(...opened) - START_SLACK_MS, this.#promptedAt - 50);
    const ours = (await listProcesses(this.runtime.home)).filter((entry) => entry.pane === pane);
    // The CLI's helpers, such as its sandbox, go by its own name. Commands are what it and they have started.
    const helpers = ours.filter(({ name }) => name.startsWith(frameworks[framework].program));
    const cli = withDescendants(
      ours.filter(({ pid }) => pid === agentPid),
      helpers,
    );
    const roots = ours.filter(
      (entry) =>
        cli.some(({ pid }) => pid === entry.ppid) &&
        entry.startedAt >= since &&
        !isMcpServer(entry, cli[0]?.startedAt ?? 0),
    );
    return withDescendants(
      roots.filter((entry) => !cli.includes(entry)),
      ours,
    );
  }
}

/** Commands are given to a shell. A server is not, and it starts with the CLI or has a name that says what it is. */
const isMcpServer = ({ argv, startedAt }: ProcessInfo, cliStartedAt: number): boolean =>
  !argv.some((word) => /^-l?c$/.test(word)) &&
  (startedAt < cliStartedAt + BOOT_MS || /mcp|modelcontextprotocol/i.test(argv.slice(0, 3).join(' ')));

const sizeOf = (path: string | null): number | undefined =>
  path ? statSync(path, { throwIfNoEntry: false })?.size : undefined;
