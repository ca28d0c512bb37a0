import { z } from 'zod';
import type { Part } from './part.js';

export const unattendedSettings = z.object({});

export const unattendedPart: Part = () => ({});
