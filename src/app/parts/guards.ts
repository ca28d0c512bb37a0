import { z } from 'zod';
import type { Part } from './part.js';

export const guardsSettings = z.object({});

export const guardsPart: Part = () => ({});
