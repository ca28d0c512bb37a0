/** Codex's transcript, the rollout. API errors fire no hook, so this is also where a failed turn shows. */
import { closeSync, fstatSync, mkdirSync, openSync, readSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { z } from 'zod';
import type { HistoryEntry, TurnSign, WatchedTurn } from '../framework.js';
import { type Order, parseRow, readRows } from '../jsonl.js';
import { describeFailure, turnError } from './failures.js';

const turnEnd = z.object({
  payload: z.object({
    type: z.enum(['task_complete', 'turn_aborted']),
    turn_id: z.string(),
    error: turnError.nullish(),
  }),
});

const userMessage = z.object({
  payload: z.object({ role: z.literal('user'), content: z.array(z.object({ text: z.string().optional() })) }),
});

const TURN_END = /"type":"(task_complete|turn_aborted)"/;

/** A turn's end is among the last rows of the file, so no more than this is read of what came before the watch. */
const LOOK_BACK_BYTES = 64 * 1024;

export function watchTurn(
  { transcript, turn }: WatchedTurn,
  onSign: (sign: TurnSign) => void,
  signal: AbortSignal,
): void {
  let offset: number | undefined;
  const report = (): void => {
    const fresh = readWholeLines(transcript, offset);
    offset = fresh.end;
    for (const line of fresh.lines.filter((text) => TURN_END.test(text))) {
      const end = parseRow(line, turnEnd)?.payload;
      if (end?.turn_id !== turn) continue;
      onSign(
        end.error ? { type: 'failed', failure: describeFailure(end.error, Date.now()) } : { type: 'quiet' },
      );
    }
  };
  mkdirSync(dirname(transcript), { recursive: true });
  watch(dirname(transcript), { signal }, (_, file) => file === basename(transcript) && report());
  report();
}

function readWholeLines(path: string, from: number | undefined): { lines: string[]; end: number } {
  let file: number;
  try {
    file = openSync(path, 'r');
  } catch {
    // A new conversation's file appears only after its first hooks.
    return { lines: [], end: 0 };
  }
  try {
    const { size } = fstatSync(file);
    const start = from ?? Math.max(0, size - LOOK_BACK_BYTES);
    const bytes = Buffer.alloc(Math.max(0, size - start));
    readSync(file, bytes, { position: start });
    const length = bytes.lastIndexOf('\n') + 1;
    return { lines: bytes.toString('utf8', 0, length).split('\n'), end: start + length };
  } finally {
    closeSync(file);
  }
}

export async function* readHistory(transcript: string, order?: Order): AsyncGenerator<HistoryEntry> {
  const hint = /"role":"user"|"type":"task_complete"/;
  for await (const { payload } of readRows(transcript, hint, z.union([userMessage, turnEnd]), order)) {
    if ('content' in payload)
      yield { type: 'prompt', text: payload.content.map(({ text }) => text ?? '').join('') };
    else if (!payload.error) yield { type: 'reply' };
  }
}
