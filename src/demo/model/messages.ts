/** The Anthropic Messages API, as far as Claude Code uses it. Refusals ask the CLI not to retry. */
import { z } from 'zod';
import type { Failure, ModelError, Output } from './script.js';
import {
  deltas,
  digest,
  type Entry,
  newId,
  type Question,
  resetSeconds,
  SESSION_TITLE,
  SHELL_TIMEOUT_MS,
  type StreamEvent,
  type WireFormat,
} from './wire.js';

const textBlock = z.object({ type: z.string(), text: z.string().optional() });
const block = textBlock.extend({ content: z.union([z.string(), z.array(textBlock)]).optional() });
const message = z.object({ role: z.string(), content: z.union([z.string(), z.array(block)]) });
const requestBody = z.object({
  model: z.string(),
  max_tokens: z.number(),
  messages: z.array(message),
  tools: z.array(z.object({ name: z.string(), input_schema: z.unknown().optional() })).default([]),
  output_config: z.object({ format: z.object({ schema: z.unknown() }).optional() }).optional(),
});
const titleSchema = z.object({ properties: z.object({ title: z.object({}) }) });

const STRUCTURED_OUTPUT = 'StructuredOutput';
const REMINDER = /<system-reminder>.*?<\/system-reminder>\n?/gs;
const PASTE = /<pasted_content id="[^"]*">\n?(.*?)\n?<\/pasted_content[^>]*>/gs;
const MID_TURN =
  /^The user sent a new message while you were working:\n(.*)\n\nThis is how Claude Code surfaces .*$/s;
// Claude Code puts this in the model's mouth when it resumes a turn that was cut off.
const FILLER_REPLY = 'No response requested.';
const SUGGESTION = /^\[SUGGESTION MODE/;
const COMPACTION = /Your task is to create a detailed summary of/;
const CLI_TEXT =
  /^(\[Request interrupted by user|<(local-command-\w+|command-name|command-message)>|This session is being continued from)/;

const ERRORS: Record<ModelError, { status: number; type: string }> = {
  'bad-request': { status: 400, type: 'invalid_request_error' },
  auth: { status: 401, type: 'authentication_error' },
  'rate-limit': { status: 429, type: 'rate_limit_error' },
  'usage-limit': { status: 429, type: 'rate_limit_error' },
  overloaded: { status: 529, type: 'overloaded_error' },
};

export const messages: WireFormat = {
  read(json, headers) {
    const body = requestBody.parse(json);
    const history = body.messages.flatMap(entriesOf);
    const newest = digest(history).prompt;
    const compaction = COMPACTION.test(newest);
    const format = body.output_config?.format?.schema;
    return {
      question: {
        api: 'messages',
        model: body.model,
        conversation: String(headers['x-claude-code-session-id'] ?? ''),
        ...digest(compaction ? history.slice(0, -1) : history),
        tools: body.tools.map((tool) => tool.name),
        schema: format ?? body.tools.find((tool) => tool.name === STRUCTURED_OUTPUT)?.input_schema,
        compaction,
      },
      sideAnswer: sideAnswer(body, newest),
    };
  },

  stream(output, usage, question) {
    const action = nativeAction(output, question);
    return [
      {
        type: 'message_start',
        message: {
          id: newId('msg'),
          type: 'message',
          role: 'assistant',
          model: question.model,
          content: [],
          stop_reason: null,
          stop_sequence: null,
          usage: {
            input_tokens: usage.input,
            cache_read_input_tokens: usage.cached,
            cache_creation_input_tokens: 0,
            output_tokens: 0,
          },
        },
      },
      ...('text' in action
        ? blockEvents(
            { type: 'text', text: '' },
            deltas(action.text).map((text) => ({ type: 'text_delta', text })),
          )
        : blockEvents({ type: 'tool_use', id: newId('toolu'), name: action.tool, input: {} }, [
            { type: 'input_json_delta', partial_json: JSON.stringify(action.input) },
          ])),
      {
        type: 'message_delta',
        delta: { stop_reason: 'text' in action ? 'end_turn' : 'tool_use', stop_sequence: null },
        usage: { output_tokens: usage.output },
      },
      { type: 'message_stop' },
    ];
  },

  refuse(failure, message) {
    const { status, type } = ERRORS[failure.error];
    return {
      status,
      headers: { 'x-should-retry': 'false', ...(failure.error === 'usage-limit' && spentWindow(failure)) },
      body: { type: 'error', error: { type, message } },
    };
  },
};

function sideAnswer(body: z.infer<typeof requestBody>, prompt: string): Output | undefined {
  const schema = body.output_config?.format?.schema;
  if (body.tools.length === 0 && titleSchema.safeParse(schema).success) return { text: SESSION_TITLE };
  const isQuotaProbe = body.max_tokens === 1;
  return isQuotaProbe || SUGGESTION.test(prompt) ? { text: '' } : undefined;
}

function entriesOf({ role, content }: z.infer<typeof message>): Entry[] {
  const blocks: z.infer<typeof block>[] =
    typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  return blocks.flatMap(({ type, text, content = '' }): Entry[] => {
    if (type === 'tool_result') {
      const result =
        typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n');
      return [{ kind: 'result', text: result.replace(REMINDER, '').trimEnd() }];
    }
    if (text === undefined) return [];
    if (role === 'assistant') return text === FILLER_REPLY ? [] : [{ kind: 'reply', text }];
    const said = text.replace(REMINDER, '').trim();
    if (role !== 'user' || said === '' || CLI_TEXT.test(said)) return [];
    return [{ kind: 'prompt', text: said.replace(MID_TURN, '$1').replace(PASTE, '$1').trim() }];
  });
}

function nativeAction(
  output: Output,
  question: Question,
): { text: string } | { tool: string; input: unknown } {
  if ('shell' in output) {
    const sandbox = output.escalate && { dangerouslyDisableSandbox: true };
    return { tool: 'Bash', input: { command: output.shell, timeout: SHELL_TIMEOUT_MS, ...sandbox } };
  }
  if ('write' in output) {
    return { tool: 'Write', input: { file_path: output.write.path, content: output.write.content } };
  }
  // Claude Code takes structured output through a tool, where Codex takes it as the final text.
  if ('text' in output && question.tools.includes(STRUCTURED_OUTPUT)) {
    const input = parseObject(output.text);
    if (input) return { tool: STRUCTURED_OUTPUT, input };
  }
  return output;
}

function parseObject(text: string): object | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function blockEvents(start: object, parts: object[]): StreamEvent[] {
  return [
    { type: 'content_block_start', index: 0, content_block: start },
    ...parts.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
    { type: 'content_block_stop', index: 0 },
  ];
}

function spentWindow(failure: Failure): Record<string, string> {
  const reset = String(resetSeconds(failure));
  return {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': reset,
    'anthropic-ratelimit-unified-5h-utilization': '1',
    'anthropic-ratelimit-unified-5h-reset': reset,
  };
}
