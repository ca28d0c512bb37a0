import type { ToolCall } from '../../policies/permissions.js';
import { absolutePath } from '../../terminal/paths.js';
import type { AgentEvent, ToolAnswer, ToolEvent } from '../framework.js';
import { decodeSharedHook, encodeSharedAnswer, type HookPayload, hookPayload } from '../hooks.js';

export function decodeHook(payload: unknown): AgentEvent | undefined {
  const hook = hookPayload.safeParse(payload).data;
  if (!hook) return undefined;
  if (hook.hook_event_name === 'Interrupt') return { type: 'interrupted', turn: hook.turn_id };
  return decodeSharedHook(hook, describeCall);
}

/** Codex counts a bare "allow" before a tool as a failed hook. Silence lets the call go on. */
export function encodeAnswer(event: ToolEvent, answer: ToolAnswer): unknown {
  return event.type === 'tool' && answer.decision === 'allow' ? undefined : encodeSharedAnswer(event, answer);
}

const PATCHED_PATH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const INTERNAL = /^(update_plan|tool_search|collaboration\w+|(get|create|update)_goal)$/;

function describeCall({ tool_name: tool, tool_input: input, cwd }: HookPayload): ToolCall {
  const command = String(input.command ?? input.cmd ?? '');
  if (tool === 'Bash' || tool === 'exec_command') {
    return { tool, kind: 'shell', summary: command, command, paths: [], sandboxed: true };
  }
  if (tool === 'apply_patch') {
    const paths = [...command.matchAll(PATCHED_PATH)].map(([, path = '']) => absolutePath(cwd, path.trim()));
    return { tool, kind: 'edit', summary: command, paths };
  }
  const call = { tool, summary: JSON.stringify(input), paths: [] };
  if (tool === 'view_image') return { ...call, kind: 'read', paths: [absolutePath(cwd, String(input.path))] };
  if (tool.startsWith('mcp__')) return { ...call, kind: 'mcp' };
  return { ...call, kind: INTERNAL.test(tool) ? 'internal' : 'other' };
}
