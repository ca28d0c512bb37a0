/** Decides what happens to a tool call, the same way for every framework. Paths here are absolute. */
import { isAbsolute, relative, sep } from 'node:path';

export const PERMISSION_MODES = ['ask', 'read-only', 'autonomous'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

export interface Question {
  question: string;
  options: string[];
}

export interface ToolCall {
  /** The CLI's own name for the tool. */
  tool: string;
  /** `internal` tools only arrange the agent's own work, such as its task list or subagents. */
  kind: 'read' | 'edit' | 'shell' | 'web' | 'mcp' | 'question' | 'plan' | 'internal' | 'other';
  /** What a person needs to see to judge it: the whole command, diff, plan or question. */
  summary: string;
  /** Where its paths really lead. Only these can earn consent. */
  paths: string[];
  /** The same paths with no link followed. A link's own name may be the one that matters. */
  writtenPaths?: string[];
  command?: string;
  cwd?: string;
  /** The CLI confines it to what the permission mode allows. */
  sandboxed?: boolean;
  questions?: Question[];
}

/** `defer` leaves the call to the CLI, which runs what it knows to be harmless and asks us about the rest. */
export type Verdict =
  | { decision: 'allow' | 'defer' }
  /** Only a `routine` request can be allowed for a whole session. */
  | { decision: 'ask' | 'deny'; reason: string; routine?: true };

export interface Grounds {
  mode: PermissionMode;
  workspace: string;
  home: string;
  /** Where this topic's own files for the agent lie. */
  files: string;
}

const RUNS_CODE_LATER = ['.claude', '.claude.json', '.codex', '.mcp.json', '.git'];
/** A checkout that an agent made for itself, which is judged as the workspace is. */
const AGENTS_WORKTREE = /^\.claude\/worktrees\/[^/]+\//;

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

const READ_ONLY: Verdict = { decision: 'deny', reason: 'This session is read-only.' };

/** Judges a call before the CLI has looked at it. */
export function judgeCall(call: ToolCall, { mode, workspace, home, files }: Grounds): Verdict {
  const allWithin = (folder: string): boolean =>
    call.paths.length > 0 && call.paths.every((path) => isInside(folder, path));

  const named = [...call.paths, ...(call.writtenPaths ?? [])];
  if (named.some((path) => isInside(home, path))) {
    return { decision: 'deny', reason: "coppice's home is closed to agents." };
  }
  if (call.kind === 'read' && allWithin(files)) return { decision: 'allow' };
  if (call.kind === 'question' || call.kind === 'plan' || call.kind === 'internal')
    return { decision: 'defer' };
  if (mode === 'read-only' && call.kind !== 'read' && !call.sandboxed) return READ_ONLY;
  if (call.kind === 'edit' && named.some((path) => runsCodeLater(workspace, path))) {
    return { decision: 'ask', reason: 'It edits a file that can run code later.' };
  }
  if (mode === 'autonomous' || (call.kind === 'edit' && allWithin(workspace))) return { decision: 'allow' };
  return { decision: 'defer' };
}

/** Judges a call that the CLI will not run without consent. */
export function judgeRequest(call: ToolCall, grounds: Grounds): Verdict {
  const first = judgeCall(call, grounds);
  if (first.decision === 'deny' || first.decision === 'ask') return first;
  if (call.kind === 'question') return { decision: 'ask', reason: 'The agent has a question.' };
  if (call.kind === 'plan') {
    return grounds.mode === 'autonomous'
      ? { decision: 'allow' }
      : { decision: 'ask', reason: 'The agent has a plan.' };
  }
  if (grounds.mode === 'read-only' && call.kind !== 'read') return READ_ONLY;
  return { decision: 'ask', reason: 'The agent needs permission.', routine: true };
}

export function runsCodeLater(workspace: string, path: string): boolean {
  // The workspace may itself lie in such a folder. Case is folded because some file systems fold it.
  const way = isInside(workspace, path) ? relative(workspace, path).replace(AGENTS_WORKTREE, '') : path;
  const parts = way.toLowerCase().split(sep);
  return parts.some((part) => RUNS_CODE_LATER.includes(part));
}
