import { z } from 'zod';
import type { Instructions } from '../instructions.js';
import { readRows } from '../jsonl.js';

const row = z.object({
  attachment: z.object({ type: z.literal('instructions'), files: z.array(z.object({ path: z.string() })) }),
});

export const instructions: Instructions = {
  file: 'CLAUDE.md',
  async *loaded(transcript) {
    for await (const { attachment } of readRows(transcript, /"type":"instructions"/, row))
      yield* attachment.files.map(({ path }) => path);
  },
};
