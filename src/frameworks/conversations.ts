/** The conversations that a CLI keeps on disk, and the terms in which their transcripts are told. */
import type { Installation } from './framework.js';
import { readLinesFrom } from './jsonl.js';
import type { ProviderEvent } from './worker.js';

export const MAX_LISTED = 20;

export interface Conversation {
  conversation: string;
  transcript: string;
}

export interface BranchSource extends Conversation {
  workspace: string;
  /** The local server that the branch is to run on. */
  localProvider: string | null;
}

export interface ListedConversation extends Conversation {
  /** Its first prompt. */
  opening: string;
  updatedAt: number;
}

export type TranscriptEvent =
  | ProviderEvent
  | { type: 'user-message'; text: string }
  | { type: 'tool-result'; toolCallId: string; result: unknown; isError: boolean }
  | { type: 'turn-end'; usage: null; stopReason: 'interrupted' }
  | { type: 'session-lifecycle'; phase: 'compacted' | 'forked' };

export interface Conversations {
  /** The newest `MAX_LISTED` of a workspace, newest first. */
  list(cli: Installation, workspace: string): Promise<ListedConversation[]>;
  /**
   * Makes a conversation that goes on from this one, or from just before one of its turns, and leaves the original
   * as it is. Undefined if it has no such turn, and null if nothing comes before that.
   */
  branch(
    cli: Installation,
    from: BranchSource,
    beforeTurn?: string,
  ): Promise<Conversation | null | undefined>;
  /** What one row of a transcript says. Nothing, for a row that has no canonical meaning. */
  decode(row: unknown): TranscriptEvent[];
}

/** `offset` follows the event's row, so reading can go on from there. */
export type PlacedEvent = TranscriptEvent & { timestamp: string | null; offset: number };

/** A transcript from a byte offset on, a chunk at a time. A row that is not understood is passed on as it is. */
export async function* readEvents(
  { decode }: Conversations,
  transcript: string,
  start: number,
): AsyncGenerator<{ events: PlacedEvent[]; end: number }> {
  let offset = start;
  for await (const { lines, end } of readLinesFrom(transcript, start)) {
    const events = lines.slice(0, -1).flatMap((line): PlacedEvent[] => {
      offset += Buffer.byteLength(line) + 1;
      const row = parseLoosely(line);
      const known = decode(row);
      const raw = { type: 'provider-raw', nativeName: String(row.type), payload: row } as const;
      const timestamp = typeof row.timestamp === 'string' ? row.timestamp : null;
      return (known.length > 0 ? known : [raw]).map((event) => ({ ...event, timestamp, offset }));
    });
    offset = end;
    yield { events, end };
  }
}

function parseLoosely(line: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return { type: 'unreadable', text: line };
  }
}
