/** Where each CLI tells of what its sessions have used. */
import type { Tokens, UsageWindow } from '../policies/usage.js';
import { meter as claudeCode } from './claude-code/usage.js';
import { meter as codexCli } from './codex-cli/usage.js';
import type { FrameworkName } from './index.js';

export interface UsageRow {
  at: number;
  request?: { id: string; model: string | undefined; usage: Tokens };
  windows?: UsageWindow[];
  /** How many tokens the conversation takes up, and how many fit. A row may give either. */
  context?: { tokens?: number; capacity?: number };
}

export interface Meter {
  /** What one line of a transcript says, if anything. */
  readRow(line: string): UsageRow | undefined;
  /** How much of a model's capacity the CLI lets a conversation of this size fill, if not all. */
  usableCapacity?(capacity: number, tokens: number): number;
  /** The transcripts of a conversation's subagents. */
  subagentTranscripts?(transcript: string): Promise<string[]>;
  /** What the CLI has left in its pane's folder. */
  readPane?(dir: string): Promise<UsageRow | undefined>;
}

export const meters: Record<FrameworkName, Meter> = { 'claude-code': claudeCode, 'codex-cli': codexCli };
