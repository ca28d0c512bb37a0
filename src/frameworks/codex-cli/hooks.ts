import type { ToolCall } from '../../policies/permissions.js';
import { Block } from '../../terminal/spool.js';
import type { AgentEvent, ToolAnswer, ToolEvent } from '../framework.js';
import { decodeSharedHook, encodeSharedAnswer, type HookPayload, hookPayload, pathsOf } from '../hooks.js';

export function decodeHook(payload: unknown): AgentEvent | undefined {
  const hook = hookPayload.safeParse(payload).data;
  if (!hook) return undefined;
  if (hook.hook_event_name === 'Interrupt') return { type: 'interrupted', turn: hook.turn_id };
  return decodeSharedHook(hook, describeCall);
}

/** Codex counts a bare "allow" before a tool as a failed hook. Silence lets the call go on. */
export function encodeAnswer(event: ToolEvent, answer: ToolAnswer): unknown {
  if (event.type === 'tool' && answer.decision === 'deny')
    return new Block([answer.reason, answer.context].filter(Boolean).join('\n\n'));
  const isBareAllow = event.type === 'tool' && answer.decision === 'allow';
  return encodeSharedAnswer(event, isBareAllow ? { decision: 'defer', context: answer.context } : answer);
}

const PATCHED_PATH = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const INTERNAL = /^(update_plan|tool_search|collaboration\w+|(get|create|update)_goal)$/;

function describeCall({ tool_name: tool, tool_input: input, cwd }: HookPayload): ToolCall {
  const given = input.command ?? input.cmd;
  const command = typeof given === 'string' ? given : undefined;
  const call = { tool, summary: JSON.stringify(input), paths: [] };
  if (tool === 'Bash' || tool === 'exec_command') {
    return { ...call, kind: 'shell', summary: command ?? call.summary, command, sandboxed: true };
  }
  if (tool === 'apply_patch' && command) {
    const paths = [...command.matchAll(PATCHED_PATH)].map(([, path = '']) => path.trim());
    return { tool, kind: 'edit', summary: command, ...pathsOf(cwd, paths) };
  }
  const named = input.file_path ?? input.path;
  const withPaths = { ...call, ...pathsOf(cwd, typeof named === 'string' ? [named] : []) };
  if (tool === 'view_image') return { ...withPaths, kind: 'read' };
  if (tool.startsWith('mcp__')) return { ...withPaths, kind: 'mcp' };
  return { ...withPaths, kind: INTERNAL.test(tool) ? 'internal' : 'other' };
}
