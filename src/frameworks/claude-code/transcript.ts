import { z } from 'zod';
import type { HistoryEntry } from '../framework.js';
import { type Order, readRows } from '../jsonl.js';

const row = z.object({
  type: z.enum(['user', 'assistant']),
  isSidechain: z.literal(false).optional(),
  message: z.object({
    stop_reason: z.string().nullish(),
    content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]),
  }),
});

export async function* readHistory(transcript: string, order?: Order): AsyncGenerator<HistoryEntry> {
  for await (const { type, message } of readRows(transcript, /"type":"(user|assistant)"/, row, order)) {
    const { content, stop_reason } = message;
    if (type === 'assistant') {
      if (stop_reason === 'end_turn') yield { type: 'reply' };
    } else {
      const text = typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('');
      if (text) yield { type: 'prompt', text };
    }
  }
}
