/** Describes Claude Code's tool calls in the terms that policies and people judge them by. */
import { dirname } from 'node:path';
import { z } from 'zod';
import type { ToolCall } from '../../policies/permissions.js';
import { absolutePath } from '../../terminal/paths.js';
import { type HookPayload, pathsOf } from '../hooks.js';

const KINDS: [RegExp, ToolCall['kind']][] = [
  [/^(Read|Glob|Grep|LSP)$/, 'read'],
  [/^(Write|Edit|MultiEdit|NotebookEdit)$/, 'edit'],
  [/^(Bash|PowerShell|Monitor)$/, 'shell'],
  [/^Web(Fetch|Search)$/, 'web'],
  [/^mcp__/, 'mcp'],
  [/^AskUserQuestion$/, 'question'],
  [/^ExitPlanMode$/, 'plan'],
  [/^(Agent|Task\w*|TodoWrite|ToolSearch|Skill|EnterPlanMode)$/, 'internal'],
];

const optionalText = z.string().optional().catch(undefined);

const toolInput = z.object({
  command: optionalText,
  file_path: optionalText,
  filePath: optionalText,
  notebook_path: optionalText,
  path: optionalText,
  content: optionalText,
  old_string: optionalText,
  new_string: optionalText,
  plan: optionalText,
  questions: z
    .array(z.object({ question: z.string(), options: z.array(z.object({ label: z.string() })).catch([]) }))
    .catch([]),
});

export function describeCall({ tool_name: tool, tool_input, cwd, transcript_path }: HookPayload): ToolCall {
  const kind = KINDS.find(([pattern]) => pattern.test(tool))?.[1] ?? 'other';
  const input = toolInput.parse(tool_input);
  const named = input.file_path ?? input.notebook_path ?? input.filePath ?? input.path;
  // A search with no path starts where the agent is.
  const files = named ? [named] : kind === 'read' ? ['.'] : [];
  const call = {
    tool,
    kind,
    ...pathsOf(cwd, files),
    summary: JSON.stringify(tool_input),
  };

  if (kind === 'edit' && named && call.paths.every((path) => isOwnNote(path, transcript_path)))
    return { ...call, kind: 'internal' };
  if (kind === 'shell' && input.command) {
    // Guards cannot read PowerShell, and they ask about a shell call that has no `command`.
    return { ...call, command: tool === 'PowerShell' ? undefined : input.command, summary: input.command };
  }
  if (kind === 'plan' && input.plan) return { ...call, summary: input.plan };
  if (kind === 'question') {
    const questions = input.questions.map(({ question, options }) => ({
      question,
      options: options.map(({ label }) => label),
    }));
    const summary = questions
      .map(({ question, options }) => `${question} (${options.join(' / ')})`)
      .join('\n');
    return { ...call, questions, summary };
  }
  const added = input.content ?? input.new_string;
  if (kind === 'edit' && added !== undefined) {
    const diff = [input.old_string?.replace(/^/gm, '-'), added.replace(/^/gm, '+')].filter(Boolean);
    return { ...call, summary: [named, ...diff].join('\n') };
  }
  return call;
}

/** Plans and memory are the CLI's own notes, which it keeps in its config folder and guards itself. */
function isOwnNote(path: string, transcript: string): boolean {
  const folders = ['../../plans', 'memory'].map((folder) => absolutePath(dirname(transcript), folder));
  return path.endsWith('.md') && folders.includes(dirname(path));
}
