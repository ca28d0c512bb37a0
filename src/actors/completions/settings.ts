/** The config keys that completions read. */
import { z } from 'zod';
import { credentialSettings } from '../../frameworks/credentials.js';
import type { Runtime } from '../runtime.js';

export const completionSettings = z.object({
  pool: z.strictObject({ size: z.int().min(0).max(32).default(2) }).prefault({}),
  completions: z
    .strictObject({
      /** The most processes of each adapter that starts them on demand. */
      concurrency: z.int().min(1).max(32).default(4),
      /** The most callers that wait for each adapter. */
      maxQueue: z.int().min(1).default(256),
      /** Dollars a month that `claude -p` may draw on. Unset is unknown. */
      sdkCreditUsd: z.number().min(0).optional(),
    })
    .prefault({}),
  burn: z
    .strictObject({
      /** A key that has used less in 24 hours is not burning, whatever its share. */
      minTokens: z.int().min(1).default(2_000_000),
      intervalSeconds: z.number().min(0.1).max(3600).default(60),
    })
    .prefault({}),
  credentials: credentialSettings,
  canaries: z.strictObject({ intervalMinutes: z.number().min(0).max(10_080).default(60) }).prefault({}),
});

export type CompletionRuntime = Runtime<z.infer<typeof completionSettings>>;
