/** The config keys of the notifier, the sentinels and unattended runs. */
import { z } from 'zod';

const MINUTE = 60_000;
const ms = (fallback: number) => z.int().min(10).max(86_400_000).default(fallback);
const enabled = z.boolean().default(true);
const group = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).prefault({} as never);

/** Up to a week. */
export const minutes = z.number().positive().max(10_080);

export const unattendedKeys = z.object({
  notices: group({ gatherMs: ms(5000) }),
  sentinels: group({
    stall: group({ enabled, checkMs: ms(30_000), quietMs: ms(5 * MINUTE), toolQuietMs: ms(60 * MINUTE) }),
    watchdog: group({ enabled, checkMs: ms(30_000), quietMs: ms(3 * MINUTE), graceMs: ms(15_000) }),
    promptGate: group({ enabled, checkMs: ms(5000) }),
    instructions: group({ enabled, expect: z.array(z.string().min(1)).default([]) }),
    regrounding: group({ enabled }),
  }),
  runs: group({
    timeLimitMinutes: minutes.default(480),
    idleLimitMinutes: minutes.default(90),
    maxOpen: z.int().min(1).default(50),
  }),
  stopGate: group({ mode: z.enum(['off', 'shadow', 'enforce']).default('shadow'), timeoutMs: ms(15_000) }),
  monitoring: group({
    notifyOnStop: group({
      enabled,
      unattendedOnly: z.boolean().default(true),
      cooldownMs: z
        .int()
        .min(0)
        .default(30 * MINUTE),
    }),
  }),
});

export type UnattendedSettings = z.infer<typeof unattendedKeys>;
