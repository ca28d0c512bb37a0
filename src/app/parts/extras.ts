import { z } from 'zod';
import type { Part } from './part.js';

export const extrasSettings = z.object({});

export const extrasPart: Part = () => ({});
