/** When a chat may next be sent to. Limits are sliding windows, so no burst at a window's edge can break one. */

export interface Limit {
  messages: number;
  perMs: number;
}

export interface Budget {
  pausedUntil: number;
  /** When its latest sends were answered, oldest first. The server cannot have seen them any later. */
  sentAt: number[];
}

export function freeAt({ pausedUntil, sentAt }: Budget, limits: Limit[]): number {
  const openings = limits.map(({ messages, perMs }) => (sentAt.at(-messages) ?? -Infinity) + perMs + 1);
  return Math.max(pausedUntil, ...openings);
}

export function spend(sentAt: number[], limits: Limit[], now: number): number[] {
  return [...sentAt, now].slice(-Math.max(...limits.map(({ messages }) => messages)));
}

/** The share that progress may use. The rest is kept for answers and approvals. */
export const spareShare = ({ messages, perMs }: Limit): Limit => ({
  messages: Math.ceil(messages / 2),
  perMs,
});
