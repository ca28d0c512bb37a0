/** Something outside coppice that keeps an agent from working, and when to try again. */
export interface Outage {
  kind: 'missing-binary' | 'logged-out' | 'usage-limit' | 'dialog' | 'hooks' | 'launch';
  /** What is wrong and what a person can do about it. */
  cause: string;
  /** Epoch milliseconds. */
  resetsAt?: number;
  /** The CLI starts well in spite of it, so only the model's answering shows that it is over. */
  provedByTurn?: boolean;
}

export class OutageError extends Error {
  override readonly name = 'OutageError';

  constructor(readonly outage: Outage) {
    super(outage.cause);
  }
}

export function outageOf(error: unknown): Outage {
  if (error instanceof OutageError) return error.outage;
  return { kind: 'launch', cause: error instanceof Error ? error.message : String(error) };
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** A try that reaches the model adds to the conversation, so those thin out further than tries to launch. */
export function retryDelay(outage: Outage, tries: number, now: number): number {
  const longest = outage.provedByTurn ? 15 * MINUTE : 30 * SECOND;
  const backoff = Math.min(SECOND * 2 ** tries, longest);
  const untilReset = (outage.resetsAt ?? 0) - now;
  return untilReset > 0 ? Math.min(backoff, untilReset + SECOND) : backoff;
}

/** A cause for a log or a shared chat. The lines after its first are a copy of a screen. */
export const headlineOf = (cause: string): string => cause.replace(/\n.*/s, '');
