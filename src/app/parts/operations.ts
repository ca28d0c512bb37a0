import { z } from 'zod';
import type { Part } from './part.js';

export const operationsSettings = z.object({});

export const operationsPart: Part = () => ({});
