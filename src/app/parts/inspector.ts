import { z } from 'zod';
import type { Part } from './part.js';

export const inspectorSettings = z.object({});

export const inspectorPart: Part = () => ({});
