import { z } from 'zod';
import type { Part } from './part.js';

export const routingSettings = z.object({});

export const routingPart: Part = () => ({});
