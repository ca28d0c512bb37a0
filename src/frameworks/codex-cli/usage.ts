/** What Codex says of tokens and usage windows, over its app-server and in its rollouts. */
import { z } from 'zod';
import type { Tokens, UsageWindow } from '../../policies/usage.js';
import { parseRow } from '../jsonl.js';
import type { Meter, UsageRow } from '../metering.js';

const WINDOW_NAMES: Record<number, string> = { 300: 'five-hour', 10080: 'weekly' };

export const windowOf = (usedPercent: number, minutes: number, resetSeconds: number): UsageWindow => ({
  name: WINDOW_NAMES[minutes] ?? `${minutes}-minute`,
  usedPercent,
  resetsAt: resetSeconds * 1000,
});

/** Codex counts cached tokens among its input. */
export const tokensOf = (input: number, cachedTokens: number, outputTokens: number): Tokens => ({
  inputTokens: input - cachedTokens,
  outputTokens,
  cachedTokens,
});

const window = z
  .object({ used_percent: z.number(), window_minutes: z.number(), resets_at: z.number() })
  .transform((it) => [windowOf(it.used_percent, it.window_minutes, it.resets_at)])
  .catch([]);

const context = z
  .object({ last_token_usage: z.object({ total_tokens: z.number() }), model_context_window: z.number() })
  .transform((it) => ({ tokens: it.last_token_usage.total_tokens, capacity: it.model_context_window }));

const row = z.object({
  timestamp: z.string(),
  payload: z.union([
    z.object({
      type: z.literal('token_count'),
      rate_limits: z.object({ primary: window, secondary: window }).catch({ primary: [], secondary: [] }),
      info: context.optional().catch(undefined),
    }),
    z.object({
      response_id: z.string(),
      model: z.string().optional(),
      usage: z.object({
        input_tokens: z.number(),
        cached_input_tokens: z.number(),
        output_tokens: z.number(),
      }),
    }),
  ]),
});

function readRow(line: string): UsageRow | undefined {
  const found = /"type":"token_(count|usage_record)"/.test(line) ? parseRow(line, row) : undefined;
  if (!found) return undefined;
  const { payload } = found;
  const at = Date.parse(found.timestamp);
  if ('rate_limits' in payload)
    return {
      at,
      windows: [...payload.rate_limits.primary, ...payload.rate_limits.secondary],
      context: payload.info,
    };
  const { input_tokens, cached_input_tokens, output_tokens } = payload.usage;
  const usage = tokensOf(input_tokens, cached_input_tokens, output_tokens);
  return { at, request: { id: payload.response_id, model: payload.model, usage } };
}

export const meter: Meter = { readRow };
