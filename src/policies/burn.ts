/** Tells when one source of prompts is using far more tokens than it should. */
import { createHash } from 'node:crypto';

/** Prompts from one template share their opening, and so their key. */
export function attributionKey(component: string, prompt: string): string {
  const digest = createHash('sha256').update(prompt.slice(0, 256)).digest('hex').slice(0, 8);
  return `${component || 'unknown'}::${prompt ? digest : 'nonprompt'}`;
}

export interface KeyUse {
  key: string;
  lastHour: number;
  lastDay: number;
  /** Of every key together. */
  allLastDay: number;
}
