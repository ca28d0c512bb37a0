import { z } from 'zod';
import type { Part } from './part.js';

export const providersSettings = z.object({
  pool: z.strictObject({ size: z.int().min(0).max(32).default(2) }).prefault({}),
  canaries: z.strictObject({ intervalMinutes: z.number().min(0).default(60) }).prefault({}),
});

export const providersPart: Part = () => ({});
