import { z } from 'zod';
import type { Part } from './part.js';

export const telegramSettings = z.object({});

export const telegramPart: Part = () => ({});
