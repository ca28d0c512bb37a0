/** Why a child ended. `normal` and `shutdown` are clean; `killed` and `crashed` are not. */
import { inspect } from 'node:util';

export type ExitReason =
  | { readonly type: 'normal' }
  | { readonly type: 'shutdown'; readonly detail?: unknown }
  | { readonly type: 'killed' }
  | { readonly type: 'crashed'; readonly error: unknown };

export const NORMAL: ExitReason = Object.freeze({ type: 'normal' });
export const SHUTDOWN: ExitReason = Object.freeze({ type: 'shutdown' });
export const KILLED: ExitReason = Object.freeze({ type: 'killed' });

export function isClean(reason: ExitReason): boolean {
  return reason.type === 'normal' || reason.type === 'shutdown';
}

/** The reason that a machine's output gives: an `ExitReason`, or just its type. Any other output is `normal`. */
export function reasonFromOutput(output: unknown): ExitReason {
  const reason = (typeof output === 'string' ? { type: output } : output) as ExitReason | null | undefined;
  return reason && ['shutdown', 'killed', 'crashed'].includes(reason.type) ? reason : NORMAL;
}

/** A reason as text for people, such as `crashed: connection refused`. */
export function describeExit(reason: ExitReason): string {
  if (reason.type === 'crashed') return `crashed: ${textOf(reason.error)}`;
  if (reason.type === 'shutdown' && reason.detail !== undefined) return `shutdown: ${textOf(reason.detail)}`;
  return reason.type;
}

export function textOf(value: unknown): string {
  if (value instanceof Error) return value.message;
  return typeof value === 'string' ? value : inspect(value, { breakLength: Infinity });
}
