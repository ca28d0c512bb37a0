import { z } from 'zod';
import type { Part } from './part.js';

export const capabilitiesSettings = z.object({});

export const capabilitiesPart: Part = () => ({});
