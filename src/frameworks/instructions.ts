/** The file in which each CLI looks for a project's instructions, and how to tell that it has read it. */
import { instructions as claudeCode } from './claude-code/instructions.js';
import { instructions as codexCli } from './codex-cli/instructions.js';
import type { FrameworkName } from './index.js';

export interface Instructions {
  file: string;
  /** The paths of the instruction files that a conversation has loaded. */
  loaded(transcript: string): AsyncIterable<string>;
}

export const INSTRUCTIONS: Record<FrameworkName, Instructions> = {
  'claude-code': claudeCode,
  'codex-cli': codexCli,
};
