/** Claude Code keeps each conversation as one file, named by its id, in a folder for the workspace. */
import { randomUUID } from 'node:crypto';
import { appendFile, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { type Conversations, MAX_LISTED, type TranscriptEvent } from '../conversations.js';
import { readLinesFrom } from '../jsonl.js';
import { describeFailure } from './failures.js';
import { readHistory } from './transcript.js';

/** The CLI cuts a longer folder name here, and adds a hash. */
const MAX_FOLDER_NAME = 200;

const list: Conversations['list'] = async ({ env }, workspace) => {
  const projects = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '', '.claude'), 'projects');
  const name = workspace.replace(/[^a-zA-Z0-9]/g, '-');
  const within = async (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
  const folder =
    name.length > MAX_FOLDER_NAME
      ? ((await within(projects)).find((it) => it.startsWith(name.slice(0, MAX_FOLDER_NAME))) ?? '')
      : name;
  const files = (await within(join(projects, folder))).filter((file) => file.endsWith('.jsonl'));
  const dated = await Promise.all(
    files.map(async (file) => {
      const transcript = join(projects, folder, file);
      const updatedAt = Math.round((await stat(transcript)).mtimeMs);
      return { conversation: basename(file, '.jsonl'), transcript, updatedAt };
    }),
  );
  const listed = [];
  for (const file of dated.sort((a, b) => b.updatedAt - a.updatedAt)) {
    const opening = await firstPrompt(file.transcript);
    if (opening && listed.push({ ...file, opening }) === MAX_LISTED) break;
  }
  return listed;
};

async function firstPrompt(transcript: string): Promise<string | undefined> {
  for await (const entry of readHistory(transcript)) {
    if (entry.type === 'prompt' && !/^<(local-)?command-/.test(entry.text)) return entry.text;
  }
  return undefined;
}

/** `--fork-session` writes nothing until the next prompt, and cannot stop at a turn, so the rows are copied. */
const branch: Conversations['branch'] = async (_, from, beforeTurn) => {
  const conversation = randomUUID();
  const transcript = join(dirname(from.transcript), `${conversation}.jsonl`);
  const draft = `${transcript}.new`;
  let [isCut, hasPrompt] = [false, false];
  try {
    for await (const { lines } of readLinesFrom(from.transcript, 0)) {
      const cut = beforeTurn ? lines.findIndex((line) => line.includes(`"promptId":"${beforeTurn}"`)) : -1;
      isCut = cut >= 0;
      const text = (isCut ? [...lines.slice(0, cut), ''] : lines).join('\n');
      hasPrompt ||= text.includes('"type":"user"');
      const renamed = text.replaceAll(`"sessionId":"${from.conversation}"`, `"sessionId":"${conversation}"`);
      await appendFile(draft, renamed, { mode: 0o600 });
      if (isCut) break;
    }
    if (beforeTurn && !isCut) return undefined;
    if (!hasPrompt) return null;
    await rename(draft, transcript);
    return { conversation, transcript };
  } finally {
    await rm(draft, { force: true });
  }
};

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: z.unknown().optional(),
    is_error: z.boolean().default(false),
  }),
]);

const row = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: z.enum(['turn_duration', 'compact_boundary']) }),
  z.object({
    type: z.enum(['user', 'assistant']),
    isSidechain: z.literal(false).optional(),
    isMeta: z.literal(false).optional(),
    isCompactSummary: z.literal(false).optional(),
    error: z.string().optional(),
    message: z.object({
      content: z.union([
        z.string().transform((text) => [{ type: 'text' as const, text }]),
        z.array(block.nullable().catch(null)),
      ]),
    }),
  }),
]);

function decode(native: unknown): TranscriptEvent[] {
  const found = row.safeParse(native).data;
  if (!found) return [];
  if (found.type === 'system') {
    return found.subtype === 'turn_duration'
      ? [{ type: 'turn-end', usage: null, stopReason: 'end-of-turn' }]
      : [{ type: 'session-lifecycle', phase: 'compacted' }];
  }
  return found.message.content.flatMap((part): TranscriptEvent | [] => {
    if (!part) return [];
    if (part.type === 'tool_use')
      return { type: 'tool-call', toolCallId: part.id, toolName: part.name, arguments: part.input };
    if (part.type === 'tool_result')
      return {
        type: 'tool-result',
        toolCallId: part.tool_use_id,
        result: part.content,
        isError: part.is_error,
      };
    if (found.error) {
      const { kind, message } = describeFailure(found.error, part.text, Date.now());
      return { type: 'error', message, errorKind: kind, recoverable: false };
    }
    if (found.type === 'assistant') return { type: 'message-delta', delta: part.text };
    return part.text.startsWith('[Request interrupted by user')
      ? { type: 'turn-end', usage: null, stopReason: 'interrupted' }
      : { type: 'user-message', text: part.text };
  });
}

export const conversations: Conversations = { list, branch, decode };
