/** `codex app-server`, kept warm, with a new unsaved thread for each question. */
import type { Tokens } from '../../policies/usage.js';
import type { Installation } from '../framework.js';
import { JsonProcess } from '../json-process.js';
import {
  ProviderError,
  type ProviderEvent,
  SYSTEM_PROMPT,
  type Worker,
  type WorkerOptions,
} from '../worker.js';
import { bareFlags } from './bare.js';
import { describeFailure } from './failures.js';
import { tokensOf, windowOf } from './usage.js';

interface TurnError {
  message: string;
  codexErrorInfo?: unknown;
}

type RateWindow = { usedPercent: number; windowDurationMins: number | null; resetsAt: number | null } | null;

interface Message {
  id?: number;
  method?: string;
  result?: unknown;
  error?: { message: string };
  params?: {
    threadId?: string;
    delta?: string;
    item?: { type: string; text?: string };
    turn?: { status: string; error: TurnError | null };
    error?: TurnError;
    willRetry?: boolean;
    tokenUsage?: { total: { inputTokens: number; cachedInputTokens: number; outputTokens: number } };
    rateLimits?: { primary: RateWindow; secondary: RateWindow };
  };
}

const BOOKKEEPING =
  /^(item\/(started|completed)|turn\/started|thread\/(status\/changed|tokenUsage\/updated)|remoteControl\/status\/changed)$/;

export async function startHeadless(
  cli: Installation,
  { cwd, onEvent, signal }: WorkerOptions,
): Promise<Worker> {
  const flags = await bareFlags(cli, `${cwd}-models.json`);
  let usage: Tokens | null = null;
  const codex = new JsonProcess<Message>(cli, ['app-server', ...flags], cwd, (message) => {
    const total = message.params?.tokenUsage?.total;
    if (total) usage = tokensOf(total.inputTokens, total.cachedInputTokens, total.outputTokens);
    // Whatever it asks of us, such as an approval, the answer is no.
    if (message.method && message.id !== undefined)
      codex.send({ id: message.id, error: { code: -32601, message: 'A completion has no tools.' } });
    canonicalEvents(message, usage).forEach(onEvent);
  });

  let lastId = 0;
  const call = <Result>(method: string, params: object): Promise<Result> => {
    const id = ++lastId;
    codex.send({ id, method, params });
    return codex.until((message) => {
      if (message.id !== id || message.method) return undefined;
      if (message.error) throw new ProviderError('bad-request', message.error.message);
      return message.result as Result;
    });
  };

  const config: { mcp_servers: Record<string, object> } = { mcp_servers: {} };
  await codex.handshake(async () => {
    await call('initialize', {
      clientInfo: { name: 'coppice', version: '1' },
      capabilities: { experimentalApi: true },
    });
    codex.send({ method: 'initialized' });
    const login = await call<{ account: unknown; requiresOpenaiAuth: boolean }>('account/read', {});
    if (login.requiresOpenaiAuth && !login.account)
      throw new ProviderError('auth', 'Codex is not logged in. Run `codex login`.');
    const own = await call<{ config: Partial<typeof config> }>('config/read', {});
    for (const name of Object.keys(own.config.mcp_servers ?? {}))
      config.mcp_servers[name] = { enabled: false };
  }, signal);

  let threadId: string | undefined;
  return {
    pid: codex.pid,
    exited: codex.exited,
    serves: () => true,
    async ask({ prompt, model }) {
      const started = await call<{ thread: { id: string }; model: string }>('thread/start', {
        model,
        config,
        ephemeral: true,
        environments: [],
        baseInstructions: SYSTEM_PROMPT,
        developerInstructions: '',
        sandbox: 'read-only',
        approvalPolicy: 'never',
      });
      threadId = started.thread.id;
      usage = null;
      let text = '';
      const ended = codex.until(({ method, params }) => {
        if (params?.threadId !== threadId) return undefined;
        if (method === 'item/completed' && params?.item?.type === 'agentMessage')
          text = params.item.text ?? '';
        return method === 'turn/completed' ? params?.turn : undefined;
      });
      const input = [{ type: 'text', text: prompt }];
      const [{ status, error }] = await Promise.all([ended, call('turn/start', { threadId, input })]);
      if (status !== 'completed') throw failureOf(error ?? { message: `The turn was ${status}.` });
      return { text, model: started.model, usage };
    },
    async clear() {
      await call('thread/unsubscribe', { threadId });
    },
    close: () => codex.close(),
  };
}

const failureOf = ({ message, codexErrorInfo }: TurnError): ProviderError =>
  ProviderError.of(describeFailure({ message, codex_error_info: codexErrorInfo }, Date.now()));

export function canonicalEvents({ method, params = {} }: Message, usage: Tokens | null): ProviderEvent[] {
  switch (method) {
    case undefined:
      return [];
    case 'thread/started':
    case 'thread/closed':
      return [{ type: 'session-lifecycle', phase: method === 'thread/started' ? 'started' : 'ended' }];
    case 'item/agentMessage/delta':
      return [{ type: 'message-delta', delta: params.delta ?? '' }];
    case 'turn/completed':
      return params.turn?.status === 'completed'
        ? [{ type: 'turn-end', usage, stopReason: 'end-of-turn' }]
        : [];
    case 'error': {
      if (!params.willRetry || !params.error) return [];
      const { kind, message } = failureOf(params.error);
      return [{ type: 'error', message, recoverable: true, errorKind: kind }];
    }
    case 'account/rateLimits/updated': {
      const windows = [params.rateLimits?.primary, params.rateLimits?.secondary].flatMap((it) =>
        it?.windowDurationMins && it.resetsAt
          ? windowOf(it.usedPercent, it.windowDurationMins, it.resetsAt)
          : [],
      );
      return [{ type: 'usage-windows', windows }];
    }
    default:
      return BOOKKEEPING.test(method) ? [] : [{ type: 'provider-raw', nativeName: method, payload: params }];
  }
}
