/** Codex lists and forks its own threads. A fork's rollout refers to its parent's, and holds only what is new. */
import { z } from 'zod';
import { type Conversations, MAX_LISTED, type TranscriptEvent } from '../conversations.js';
import { parseRow } from '../jsonl.js';
import { askAppServer } from './app-server.js';
import { describeFailure, turnError } from './failures.js';
import { configFlag } from './flags.js';

interface Thread {
  id: string;
  path: string;
  preview: string;
  updatedAt: number;
}

const list: Conversations['list'] = async (cli, cwd) => {
  const filter = { cwd, limit: MAX_LISTED, sortKey: 'updated_at', modelProviders: [] };
  const sourceKinds = ['cli', 'vscode', 'exec'];
  const { data } = await askAppServer<{ data: Thread[] }>(cli, [], 'thread/list', { ...filter, sourceKinds });
  return data.map(({ id, path, preview, updatedAt }) => ({
    conversation: id,
    transcript: path,
    opening: preview,
    updatedAt: updatedAt * 1000,
  }));
};

const branch: Conversations['branch'] = async (
  cli,
  { conversation: threadId, workspace, localProvider },
  beforeTurn,
) => {
  let lastTurnId: string | undefined;
  if (beforeTurn) {
    const page = { threadId, limit: 100, sortDirection: 'desc', itemsView: 'notLoaded' };
    type Turns = { data: { id: string }[]; nextCursor: string | null };
    const { data, nextCursor } = await askAppServer<Turns>(cli, [], 'thread/turns/list', page);
    const index = data.findIndex(({ id }) => id === beforeTurn);
    lastTurnId = data[index + 1]?.id;
    if (index < 0 || (!lastTurnId && nextCursor)) return undefined;
    if (!lastTurnId) return null;
  }
  // A fork gets the default provider unless told, and cannot be resumed under any other.
  const params = { threadId, lastTurnId, modelProvider: localProvider, excludeTurns: true };
  // Forking opens the thread, which would start the project's MCP servers whatever the profile says.
  const flags = configFlag('projects', { [workspace]: { trust_level: 'untrusted' } });
  const { thread } = await askAppServer<{ thread: Thread }>(cli, flags, 'thread/fork', params);
  return { conversation: thread.id, transcript: thread.path };
};

const call = { call_id: z.string(), name: z.string() };
const payload = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item_completed'),
    item: z.object({
      type: z.enum(['UserMessage', 'AgentMessage']),
      content: z.array(z.object({ text: z.string().default('') })),
    }),
  }),
  z.object({ type: z.literal('function_call'), ...call, arguments: z.string() }),
  z.object({ type: z.literal('custom_tool_call'), ...call, input: z.string() }),
  z.object({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    call_id: z.string(),
    output: z.unknown(),
  }),
  z.object({ type: z.literal('task_complete'), error: turnError.nullish() }),
  z.object({ type: z.literal('turn_aborted') }),
]);

function decode(native: unknown): TranscriptEvent[] {
  const row = native as { type?: unknown; payload?: { forked_from_id?: unknown } };
  if (row.type === 'compacted') return [{ type: 'session-lifecycle', phase: 'compacted' }];
  if (row.type === 'session_meta')
    return [{ type: 'session-lifecycle', phase: row.payload?.forked_from_id ? 'forked' : 'started' }];
  const it = payload.safeParse(row.payload).data;
  if (!it) return [];
  switch (it.type) {
    case 'item_completed': {
      const text = it.item.content.map((part) => part.text).join('');
      return [
        it.item.type === 'UserMessage'
          ? { type: 'user-message', text }
          : { type: 'message-delta', delta: text },
      ];
    }
    case 'function_call':
    case 'custom_tool_call': {
      const input = 'input' in it ? it.input : (parseRow(it.arguments, z.unknown()) ?? it.arguments);
      return [{ type: 'tool-call', toolCallId: it.call_id, toolName: it.name, arguments: input }];
    }
    case 'turn_aborted':
      return [{ type: 'turn-end', usage: null, stopReason: 'interrupted' }];
    case 'task_complete': {
      const end = {
        type: 'turn-end',
        usage: null,
        stopReason: it.error ? 'unknown' : 'end-of-turn',
      } as const;
      if (!it.error) return [end];
      const { kind, message } = describeFailure(it.error, Date.now());
      return [{ type: 'error', message, errorKind: kind, recoverable: false }, end];
    }
    default:
      // Codex says that a tool failed only in the words of its result.
      return [{ type: 'tool-result', toolCallId: it.call_id, result: it.output, isError: false }];
  }
}

export const conversations: Conversations = { list, branch, decode };
