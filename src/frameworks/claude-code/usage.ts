/** What Claude Code says of tokens and usage windows, in its stream, its status line and its transcripts. */
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Tokens, UsageWindow } from '../../policies/usage.js';
import { parseRow } from '../jsonl.js';
import type { Meter, UsageRow } from '../metering.js';
import { STATUS_FILE } from './status-line.js';

const count = z.number().catch(0);

export const tokens = z
  .object({
    input_tokens: z.number(),
    output_tokens: z.number(),
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  })
  .transform(
    (usage): Tokens => ({
      inputTokens: usage.input_tokens + usage.cache_creation_input_tokens,
      outputTokens: usage.output_tokens,
      cachedTokens: usage.cache_read_input_tokens,
    }),
  );

const WINDOWS = { five_hour: 'five-hour', seven_day: 'weekly' };

function windowsOf<Window>(
  window: z.ZodType<Window>,
  read: (window: Window) => [percent: number, reset: number],
) {
  return z.record(z.string(), z.unknown()).transform((reported) =>
    Object.entries(WINDOWS).flatMap(([native, name]): UsageWindow[] => {
      const found = window.safeParse(reported[native]).data;
      if (!found) return [];
      const [percent, reset] = read(found);
      return [{ name, usedPercent: Math.round(percent * 10) / 10, resetsAt: reset * 1000 }];
    }),
  );
}

export const streamWindows = windowsOf(z.object({ utilization: z.number(), resetsAt: z.number() }), (it) => [
  it.utilization * 100,
  it.resetsAt,
]).catch([]);

const statusLine = z.object({
  rate_limits: windowsOf(z.object({ used_percentage: z.number(), resets_at: z.number() }), (it) => [
    it.used_percentage,
    it.resets_at,
  ]),
});

export const readStatusLine = (status: unknown): UsageWindow[] =>
  statusLine.safeParse(status).data?.rate_limits ?? [];

const contextSize = z.object({ context_window: z.object({ context_window_size: z.number() }) });

const assistantRow = z.object({
  timestamp: z.string(),
  message: z.object({ id: z.string(), model: z.string(), usage: tokens }),
});

/** Each block of a reply has a row, and they share the request's id. */
function readRow(line: string): UsageRow | undefined {
  const row = line.includes('"type":"assistant"') ? parseRow(line, assistantRow) : undefined;
  if (!row || row.message.model === '<synthetic>') return undefined;
  const { id, model, usage } = row.message;
  const context = { tokens: usage.inputTokens + usage.cachedTokens + usage.outputTokens };
  return { at: Date.parse(row.timestamp), request: { id, model, usage }, context };
}

/** By default the CLI compacts within this, whatever the model holds. It raises it for a conversation that is beyond. */
const COMPACTION_WINDOW = 400_000;

export const meter: Meter = {
  readRow,
  usableCapacity: (capacity, used) =>
    used > COMPACTION_WINDOW ? capacity : Math.min(capacity, COMPACTION_WINDOW),
  async subagentTranscripts(transcript) {
    const folder = join(transcript.replace(/\.jsonl$/, ''), 'subagents');
    const files = await readdir(folder).catch(() => []);
    return files.filter((file) => file.endsWith('.jsonl')).map((file) => join(folder, file));
  },
  readPane(dir) {
    const file = join(dir, STATUS_FILE);
    return Promise.all([stat(file), readFile(file, 'utf8')]).then(
      ([{ mtimeMs }, text]) => ({
        at: Math.round(mtimeMs),
        windows: parseRow(text, statusLine)?.rate_limits,
        context: { capacity: parseRow(text, contextSize)?.context_window.context_window_size },
      }),
      () => undefined,
    );
  },
};
