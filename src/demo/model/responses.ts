/** The OpenAI Responses API, as far as Codex uses it. How often Codex retries is set in its config, not here. */
import { z } from 'zod';
import type { Failure, ModelError, Output } from './script.js';
import {
  deltas,
  digest,
  type Entry,
  newId,
  resetSeconds,
  SESSION_TITLE,
  SHELL_TIMEOUT_MS,
  type StreamEvent,
  type WireFormat,
} from './wire.js';

const content = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const leafTool = z.object({ type: z.string(), name: z.string().optional() });
const tools = z.array(leafTool.extend({ tools: z.array(leafTool).optional() })).default([]);
const item = z.object({
  type: z.string().default('message'),
  role: z.string().optional(),
  content: content.nullish(),
  output: content.optional(),
  tools,
});
const requestBody = z.object({
  model: z.string(),
  input: z.array(item),
  tools,
  text: z.object({ format: z.object({ schema: z.unknown() }).optional() }).nullish(),
});
const titleSchema = z.object({ properties: z.object({ title: z.object({}) }) });

const COMPACTION = /^You are performing a CONTEXT CHECKPOINT COMPACTION/;
const CLI_TEXT =
  /^(<(environment_context|turn_aborted|user_instructions|user_shell_command|subagent_notification|skill)>|# AGENTS\.md instructions|Another language model started to solve)/;

const ERRORS: Record<ModelError, { status: number; type: string; code?: string }> = {
  'bad-request': { status: 400, type: 'invalid_request_error' },
  auth: { status: 401, type: 'invalid_request_error', code: 'invalid_api_key' },
  'rate-limit': { status: 429, type: 'rate_limit_error', code: 'rate_limit_exceeded' },
  'usage-limit': { status: 429, type: 'usage_limit_reached' },
  overloaded: { status: 503, type: 'server_error', code: 'server_is_overloaded' },
};

export const responses: WireFormat = {
  read(json, headers) {
    const body = requestBody.parse(json);
    const history = body.input.flatMap(entriesOf);
    const compaction = COMPACTION.test(digest(history).prompt);
    const schema = body.text?.format?.schema;
    const offered = [...body.tools, ...body.input.flatMap((entry) => entry.tools)];
    const wantsTitle = titleSchema.safeParse(schema).success;
    return {
      question: {
        api: 'responses',
        model: body.model,
        conversation: String(headers['session-id'] ?? ''),
        ...digest(compaction ? history.slice(0, -1) : history),
        tools: offered.flatMap((tool) => tool.tools ?? tool).map((tool) => tool.name ?? tool.type),
        schema,
        compaction,
      },
      sideAnswer: wantsTitle ? { text: SESSION_TITLE } : undefined,
    };
  },

  stream(output, usage) {
    const id = newId('resp');
    const input = usage.input + usage.cached;
    return [
      { type: 'response.created', response: { id } },
      ...itemEvents(output),
      {
        type: 'response.completed',
        response: {
          id,
          usage: {
            input_tokens: input,
            input_tokens_details: { cached_tokens: usage.cached },
            output_tokens: usage.output,
            output_tokens_details: { reasoning_tokens: 0 },
            total_tokens: input + usage.output,
          },
        },
      },
    ];
  },

  refuse(failure, message) {
    const { status, ...error } = ERRORS[failure.error];
    if (failure.error === 'usage-limit') return { status, ...spentWindow(failure, { ...error, message }) };
    return { status, headers: {}, body: { error: { ...error, message } } };
  },
};

function entriesOf({ role, content, output }: z.infer<typeof item>): Entry[] {
  if (output !== undefined) return [{ kind: 'result', text: textsOf(output).join('\n') }];
  const texts = textsOf(content ?? []);
  if (role === 'assistant') return [{ kind: 'reply', text: texts.join('') }];
  if (role !== 'user') return [];
  return texts.filter((text) => !CLI_TEXT.test(text)).map((text) => ({ kind: 'prompt', text }));
}

function textsOf(parts: z.infer<typeof content>): string[] {
  return typeof parts === 'string' ? [parts] : parts.flatMap((part) => part.text ?? []);
}

function itemEvents(output: Output): StreamEvent[] {
  if ('text' in output) return messageEvents(output.text);
  const { tool: name, input } = nativeCall(output);
  const call =
    typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) };
  return [{ type: 'response.output_item.done', item: { ...call, name, call_id: newId('call') } }];
}

function messageEvents(text: string): StreamEvent[] {
  const message = { type: 'message', role: 'assistant', id: newId('msg') };
  return [
    { type: 'response.output_item.added', item: { ...message, content: [] } },
    ...deltas(text).map((delta) => ({ type: 'response.output_text.delta', item_id: message.id, delta })),
    { type: 'response.output_item.done', item: { ...message, content: [{ type: 'output_text', text }] } },
  ];
}

function nativeCall(output: Exclude<Output, { text: string }>): { tool: string; input: unknown } {
  if ('shell' in output) {
    const sandbox = output.escalate && {
      sandbox_permissions: 'require_escalated',
      justification: 'May this command run outside the sandbox?',
    };
    return {
      tool: 'exec_command',
      input: { cmd: output.shell, yield_time_ms: SHELL_TIMEOUT_MS, ...sandbox },
    };
  }
  if ('write' in output) {
    const { path, content } = output.write;
    const lines = content === '' ? [] : content.replace(/\n$/, '').split('\n');
    const patch = [
      '*** Begin Patch',
      `*** Add File: ${path}`,
      ...lines.map((line) => `+${line}`),
      '*** End Patch',
    ];
    return { tool: 'apply_patch', input: patch.join('\n') };
  }
  return output;
}

function spentWindow(failure: Failure, error: object): { headers: Record<string, string>; body: unknown } {
  const reset = resetSeconds(failure);
  return {
    headers: {
      'x-codex-primary-used-percent': '100',
      'x-codex-primary-window-minutes': '300',
      'x-codex-primary-reset-at': String(reset),
    },
    body: { error: { ...error, plan_type: 'plus', resets_at: reset } },
  };
}
