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
  call_id: z.string().nullish(),
  arguments: z.unknown().optional(),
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
const turnMetadata = z.object({ request_kind: z.string().optional(), thread_source: z.string().optional() });

// Codex hands a command back after 30 s at most, whatever it is asked, so the server polls for the rest.
const STILL_RUNNING = /^Chunk ID: .*\nWall time: .*\nProcess running with session ID (\d+)\n/;
const WAITS = `"yield_time_ms":${SHELL_TIMEOUT_MS}`;
const OUTPUT_HEADING = '\nOutput:\n';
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
    const turn = turnMetadata.parse(JSON.parse(String(headers['x-codex-turn-metadata'] ?? '{}')));
    const { history, running } = readHistory(body.input);
    const compaction = turn.request_kind === 'compaction';
    const offered = [...body.tools, ...body.input.flatMap((entry) => entry.tools)];
    return {
      question: {
        api: 'responses',
        model: body.model,
        conversation: String(headers['session-id'] ?? ''),
        ...digest(compaction ? history.slice(0, -1) : history),
        tools: offered.flatMap((tool) => tool.tools ?? tool).map((tool) => tool.name ?? tool.type),
        schema: body.text?.format?.schema,
        compaction,
      },
      sideAnswer: turn.thread_source === 'thread_title' ? { text: SESSION_TITLE } : poll(running),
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

/** Folds the polls of a long command into one result. `running` is its id if the history ends before it does. */
function readHistory(items: z.infer<typeof item>[]): { history: Entry[]; running: number | undefined } {
  const waiting = new Set(
    items.filter((call) => String(call.arguments).includes(WAITS)).map((call) => call.call_id),
  );
  const history: Entry[] = [];
  let running: number | undefined;
  let earlierOutput = '';
  for (const current of items) {
    for (const { kind, text } of entriesOf(current)) {
      const whole =
        kind === 'result' ? text.replace(OUTPUT_HEADING, (heading) => heading + earlierOutput) : text;
      const id = waiting.has(current.call_id) ? STILL_RUNNING.exec(text)?.[1] : undefined;
      running = id === undefined ? undefined : Number(id);
      earlierOutput =
        id === undefined ? '' : whole.slice(whole.indexOf(OUTPUT_HEADING) + OUTPUT_HEADING.length);
      if (id === undefined) history.push({ kind, text: whole });
    }
  }
  return { history, running };
}

function poll(running: number | undefined): Output | undefined {
  if (running === undefined) return undefined;
  return { tool: 'write_stdin', input: { session_id: running, chars: '', yield_time_ms: SHELL_TIMEOUT_MS } };
}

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
  const { tool, input } = nativeCall(output);
  const [name, namespace] = tool.split('.').reverse();
  const call =
    typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) };
  return [{ type: 'response.output_item.done', item: { ...call, name, namespace, call_id: newId('call') } }];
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
