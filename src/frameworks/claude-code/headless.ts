/** `claude -p`, kept warm over stream-json. */
import type { Installation } from '../framework.js';
import { JsonProcess } from '../json-process.js';
import {
  type Answer,
  ProviderError,
  type ProviderEvent,
  type Worker,
  type WorkerOptions,
} from '../worker.js';
import { BARE_ARGS, bareEnv } from './bare.js';
import { describeFailure } from './failures.js';
import { streamWindows, tokens } from './usage.js';

interface StreamEvent {
  type: string;
  subtype?: string;
  error?: string;
  message?: {
    model: string;
    content: { type: string; text?: string; id: string; name: string; input?: unknown }[];
  };
  response?: { subtype: string; error?: string };
  rate_limit_info?: { unifiedWindows?: unknown };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  stop_reason?: string;
  usage?: unknown;
  total_cost_usd?: number;
}

const ARGS = [
  ...['-p', '--verbose', '--no-session-persistence'],
  ...['--input-format', 'stream-json', '--output-format', 'stream-json'],
  ...BARE_ARGS,
];

const BOOKKEEPING = new Set(['control_response', 'system/init', 'system/background_tasks_changed']);
const STOP_REASONS: Record<string, 'end-of-turn' | 'max-tokens'> = {
  end_turn: 'end-of-turn',
  max_tokens: 'max-tokens',
};

export async function startHeadless(
  cli: Installation,
  { cwd, onEvent, signal }: WorkerOptions,
): Promise<Worker> {
  const claude = new JsonProcess<StreamEvent>({ ...cli, env: bareEnv(cli) }, ARGS, cwd, (event) =>
    canonicalEvents(event).forEach(onEvent),
  );
  const control = (request: object): Promise<boolean> => {
    claude.send({ type: 'control_request', request_id: 'coppice', request });
    return claude.until(({ response }) => {
      if (response?.subtype === 'error') throw new ProviderError('bad-request', String(response.error));
      return response && true;
    });
  };
  const say = (content: string, options?: object): void =>
    claude.send({ type: 'user', message: { role: 'user', content }, ...options });
  await claude.handshake(() => control({ subtype: 'initialize' }), signal);

  let current: string | undefined;
  return {
    pid: claude.pid,
    exited: claude.exited,
    serves: () => true,
    async ask({ prompt, model }) {
      if (model !== current) await control({ subtype: 'set_model', model });
      current = model;
      // The flag delivers the text as written: no slash command is run, and no `@path` is read.
      say(prompt, { client_composed: true });
      const replies: StreamEvent[] = [];
      return claude.until((event) => {
        if (event.type === 'assistant') replies.push(event);
        return event.type === 'result' ? answerOf(event, replies.at(-1)) : undefined;
      });
    },
    async clear() {
      say('/clear');
      let isReset = false;
      await claude.until(({ type }) => {
        isReset ||= type === 'conversation_reset';
        if (type === 'result' && !isReset) throw new Error('Claude Code did not clear its context.');
        return type === 'result' || undefined;
      });
    },
    close: () => claude.close(),
  };
}

/** An API error is a "success" with `is_error` set, and only the last reply has its code. */
function answerOf(end: StreamEvent, reply: StreamEvent | undefined): Answer {
  const text = end.result ?? end.errors?.join(' ') ?? '';
  if (end.is_error) throw ProviderError.of(describeFailure(reply?.error ?? '', text, Date.now()));
  const usage = tokens.safeParse(end.usage).data;
  return {
    text,
    model: reply?.message?.model,
    usage: usage ? { ...usage, costUsd: end.total_cost_usd } : null,
  };
}

export function canonicalEvents(event: StreamEvent): ProviderEvent[] {
  const nativeName = event.type === 'system' ? `system/${event.subtype}` : event.type;
  switch (nativeName) {
    case 'assistant':
      return (event.error ? [] : (event.message?.content ?? [])).flatMap((block): ProviderEvent[] => {
        if (block.type === 'tool_use')
          return [{ type: 'tool-call', toolCallId: block.id, toolName: block.name, arguments: block.input }];
        return block.text ? [{ type: 'message-delta', delta: block.text }] : [];
      });
    case 'result': {
      // Our own `/clear` has a result too, with no stop reason.
      if (event.is_error || !event.stop_reason) return [];
      const usage = tokens.safeParse(event.usage).data ?? null;
      return [{ type: 'turn-end', usage, stopReason: STOP_REASONS[event.stop_reason] ?? 'unknown' }];
    }
    case 'system/api_retry': {
      const { kind, message } = describeFailure(event.error ?? '', `API Error: ${event.error}`, Date.now());
      return [{ type: 'error', message, recoverable: true, errorKind: kind }];
    }
    case 'conversation_reset':
      return [{ type: 'session-lifecycle', phase: 'started' }];
    case 'rate_limit_event':
      return [{ type: 'usage-windows', windows: streamWindows.parse(event.rate_limit_info?.unifiedWindows) }];
    default:
      return BOOKKEEPING.has(nativeName) ? [] : [{ type: 'provider-raw', nativeName, payload: event }];
  }
}
