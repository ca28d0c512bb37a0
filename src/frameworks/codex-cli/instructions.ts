import { join } from 'node:path';
import { z } from 'zod';
import type { Instructions } from '../instructions.js';
import { readRows } from '../jsonl.js';

const row = z.object({
  payload: z.object({
    state: z.object({ agents_md: z.object({ directory: z.string(), text: z.string().min(1) }) }),
  }),
});

/** Codex joins every such file that applies into one text, and records only the folder that it is for. */
export const instructions: Instructions = {
  file: 'AGENTS.md',
  async *loaded(transcript) {
    for await (const { payload } of readRows(transcript, /"type":"world_state"/, row))
      yield join(payload.state.agents_md.directory, 'AGENTS.md');
  },
};
