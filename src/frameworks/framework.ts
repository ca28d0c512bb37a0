/** What coppice needs to know of an agent CLI. Each folder beside this file is one implementation. */
import type { Outage } from '../policies/outage.js';
import type { PermissionMode, ToolCall } from '../policies/permissions.js';
import type { Screen } from '../terminal/index.js';
import type { Capability } from './capabilities.js';
import type { Conversations } from './conversations.js';
import type { Order } from './jsonl.js';
import type { LaunchSettings } from './profile.js';

export const TIERS = ['fast', 'balanced', 'capable'] as const;
export type Tier = (typeof TIERS)[number];

/** An installed CLI: its program, and the whole environment that it runs in. */
export interface Installation {
  binary: string;
  env: Record<string, string>;
}

export interface LaunchOptions {
  /** The pane's private folder. */
  dir: string;
  workspace: string;
  /** coppice's home, which the agent must not reach. */
  home: string;
  permissions: PermissionMode;
  model: string | undefined;
  /** The conversation to resume. */
  resume: string | undefined;
  settings?: LaunchSettings;
}

/** Whether a CLI that must be told to trust hooks will run ours. */
export interface HookTrust {
  status: 'armed' | 'already-armed' | 'partial' | 'skipped';
  /** Why, unless all of them will run. */
  cause?: string;
}

export type ErrorKind = 'auth' | 'quota' | 'rate-limit' | 'network' | 'server' | 'bad-request' | 'unknown';

export interface ApiFailure {
  kind: ErrorKind;
  message: string;
  resetsAt?: number;
}

/** `tool` comes before the CLI has judged a call; `permission` when it wants consent for one. */
export interface ToolEvent {
  type: 'tool' | 'permission';
  /** The CLI's id for the call. A `permission` event has none. */
  id: string;
  call: ToolCall;
  /** The call's input as the CLI gave it. */
  input: Record<string, unknown>;
  /** A subagent's call can outlast the turn that started it. */
  bySubagent: boolean;
}

export type AgentEvent =
  | { type: 'opened'; cleared: boolean; model: string | undefined }
  | {
      type: 'prompted';
      text: string;
      byAgent: boolean;
      turn: string;
      conversation: string;
      transcript: string;
    }
  | { type: 'replied'; text: string; leavesSubagents: boolean }
  | { type: 'failed'; failure: ApiFailure }
  | { type: 'interrupted'; turn: string }
  | { type: 'compacting' | 'compacted' }
  | { type: 'subagent_started' | 'subagent_ended'; id: string; purpose: string }
  /** A tool can move the transcript, as one that enters a git worktree does. A subagent's call names none. */
  | { type: 'tool_ended'; id: string; transcript: string }
  | ToolEvent;

/** `context` is added to what the model reads next. Only a `tool` event's answer carries it. */
export type ToolAnswer = { context?: string } & (
  | { decision: 'allow'; answers?: string[] }
  | { decision: 'defer' }
  | { decision: 'ask' | 'deny'; reason: string }
);

/** What a CLI shows of a turn where no hook says it. `quiet`: it has stopped; `asking`: it shows a dialog. */
export type TurnSign = { type: 'quiet' | 'active' | 'asking' } | { type: 'failed'; failure: ApiFailure };

export interface WatchedTurn {
  env: Installation['env'];
  pid: number;
  turn: string;
  transcript: string;
}

export type HistoryEntry = { type: 'prompt'; text: string } | { type: 'reply' };

export type ScreenState =
  /** The input box is there and the agent is idle. `draft` is what the box holds. */
  | { state: 'ready'; draft: string }
  | { state: 'busy' | 'unknown' }
  /** A start-up dialog that we know, with the key that brings it one step nearer to our answer. */
  | { state: 'dialog'; key: 'Enter' | 'Up' | 'Down' }
  /** A dialog that we know, and that only a person can deal with. */
  | { state: 'blocked'; outage: Outage };

export interface Framework {
  readonly title: string;
  /** The program's name, which is also that of its native process. */
  readonly program: string;
  readonly installCommand: string;
  readonly loginCommand: string;
  /** The variables that it alone inherits from the daemon. */
  readonly inheritedVariables: readonly string[];
  /** Whether its `tool` hook can answer `ask`, and get a `permission` event for the call. */
  readonly relaysAsk: boolean;
  /** Whether its `/compact` takes words. If not, a line that has any would go to the model as a prompt. */
  readonly steersCompaction: boolean;
  readonly capabilities: readonly Capability[];
  readonly conversations: Conversations;

  isLoggedIn(cli: Installation): Promise<boolean>;
  /** Whether a model's name is of this framework's vendor. */
  ownsModel(name: string): boolean;
  /** Whether a credential is plainly one for this framework's vendor. */
  ownsCredential(variable: string, value: string): boolean;
  modelFor(tier: Tier, cli: Installation): Promise<string | undefined>;
  /** Writes what the CLI needs into `options.dir`, and returns its arguments. */
  prepareLaunch(cli: Installation, options: LaunchOptions): Promise<{ args: string[]; hooks?: HookTrust }>;

  /** Defuses what this CLI would act on or change in pasted text that is already free of control characters. */
  escapeInput(text: string): string;
  readScreen(screen: Screen): ScreenState;
  decodeHook(payload: unknown): AgentEvent | undefined;
  encodeAnswer(event: ToolEvent, answer: ToolAnswer): unknown;
  /** Reports the turn's present sign and each later one, until the signal aborts. */
  watchTurn(turn: WatchedTurn, onSign: (sign: TurnSign) => void, signal: AbortSignal): void;
  readHistory(transcript: string, order?: Order): AsyncIterable<HistoryEntry>;
}
