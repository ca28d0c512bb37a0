/** The hook contract that the CLIs share: the same event names, fields and answers. */
import { resolve } from 'node:path';
import { z } from 'zod';
import type { ToolCall } from '../policies/permissions.js';
import { absolutePath, expandHome } from '../terminal/paths.js';
import { hookCommand } from '../terminal/spool.js';
import type { AgentEvent, ToolAnswer, ToolEvent } from './framework.js';

/** A hook that asks waits out any stay of the daemon, rather than letting the agent flail without tools. */
const ASK_TIMEOUT_SECONDS = 7 * 24 * 60 * 60;

export type HookTable = Record<string, { hooks: Record<string, string | number>[] }[]>;

export function hookTable(ownEvents: string[]): HookTable {
  const tell = { type: 'command', command: hookCommand('tell') };
  const ask = { type: 'command', command: hookCommand('ask'), timeout: ASK_TIMEOUT_SECONDS };
  const told = [
    'SessionStart',
    'UserPromptSubmit',
    'PostToolUse',
    'Stop',
    'PreCompact',
    'PostCompact',
    'SubagentStart',
    'SubagentStop',
    ...ownEvents,
  ];
  return {
    ...Object.fromEntries(told.map((event) => [event, [{ hooks: [tell] }]])),
    PreToolUse: [{ hooks: [{ ...ask, onFailure: 'block' }] }],
    PermissionRequest: [{ hooks: [ask] }],
  };
}

const text = z.string().catch('');

export const hookPayload = z.object({
  hook_event_name: z.string(),
  session_id: text,
  transcript_path: text,
  cwd: text,
  agent_id: text,
  agent_type: text,
  model: text,
  source: text,
  prompt: text,
  prompt_id: text,
  turn_id: text,
  last_assistant_message: text,
  background_tasks: z.array(z.object({ type: text })).catch([]),
  error: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: z.record(z.string(), z.unknown()).catch({}),
});
export type HookPayload = z.infer<typeof hookPayload>;

export const pathsOf = (cwd: string, named: string[]): Pick<ToolCall, 'paths' | 'writtenPaths'> => ({
  // A CLI may drop `link/..` before it opens a file, where the system would go through the link.
  paths: [
    ...new Set(
      named.flatMap((path) => [path, resolve(cwd, expandHome(path))]).map((path) => absolutePath(cwd, path)),
    ),
  ],
  writtenPaths: named.map((path) => resolve(cwd, expandHome(path))),
});

export function decodeSharedHook(
  hook: HookPayload,
  describe: (hook: HookPayload) => ToolCall,
): AgentEvent | undefined {
  const name = hook.hook_event_name;
  if (name === 'PreToolUse' || name === 'PermissionRequest') {
    const type = name === 'PreToolUse' ? 'tool' : 'permission';
    try {
      const call = { ...describe(hook), cwd: hook.cwd || undefined };
      return { type, id: hook.tool_use_id, call, input: hook.tool_input, bySubagent: hook.agent_id !== '' };
    } catch {
      // Input can be nested deeply enough to exhaust the stack. A call that cannot be read is blocked.
      return undefined;
    }
  }
  if (name.startsWith('PostToolUse'))
    return {
      type: 'tool_ended',
      id: hook.tool_use_id,
      transcript: hook.agent_id ? '' : hook.transcript_path,
    };
  // A CLI's own side requests end as subagents of no type, which never started.
  if (name.startsWith('Subagent') && hook.agent_type) {
    const type = name === 'SubagentStart' ? 'subagent_started' : 'subagent_ended';
    return { type, id: hook.agent_id, purpose: hook.agent_type };
  }
  if (hook.agent_id) return undefined;
  switch (name) {
    case 'SessionStart':
      return { type: 'opened', cleared: hook.source === 'clear', model: hook.model || undefined };
    case 'UserPromptSubmit':
      return {
        type: 'prompted',
        text: hook.prompt,
        byAgent: false,
        turn: hook.turn_id || hook.prompt_id,
        conversation: hook.session_id,
        transcript: hook.transcript_path,
      };
    case 'Stop':
      return {
        type: 'replied',
        text: hook.last_assistant_message,
        leavesSubagents: hook.background_tasks.some(({ type }) => type === 'subagent'),
      };
    case 'PreCompact':
      return { type: 'compacting' };
    case 'PostCompact':
      return { type: 'compacted' };
    default:
      return undefined;
  }
}

/** `extra` goes with consent to a `permission` event. */
export function encodeSharedAnswer(event: ToolEvent, answer: ToolAnswer, extra?: object): unknown {
  const context = event.type === 'tool' ? answer.context : undefined;
  if (answer.decision === 'defer' && !context) return undefined;
  const reason = 'reason' in answer ? answer.reason : undefined;
  if (event.type === 'tool') {
    return {
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        permissionDecision: answer.decision === 'defer' ? undefined : answer.decision,
        permissionDecisionReason: reason,
        additionalContext: context,
      },
    };
  }
  const decision =
    answer.decision === 'allow' ? { behavior: 'allow', ...extra } : { behavior: 'deny', message: reason };
  return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } };
}
