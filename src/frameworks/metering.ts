/** Where each CLI tells of what its sessions have used. */
import type { Tokens, UsageWindow } from '../policies/usage.js';

export interface UsageRow {
  at: number;
  request?: { id: string; model: string | undefined; usage: Tokens };
  windows?: UsageWindow[];
}
