/** What every part of one tree shares: the clock, the observers and the registry. An observer cannot break the tree. */
import { inspect } from 'node:util';
import type { InspectionEvent } from 'xstate';
import type { Child } from './child.js';
import type { ExitReason } from './exit-reason.js';

export type SupervisorEvent = { readonly path: string; readonly id: string } & (
  | { readonly type: 'child.started' | 'child.ignored'; readonly reason?: undefined }
  | {
      readonly type: 'child.exited' | 'child.start_failed' | 'child.cleanup_failed' | 'supervisor.gave_up';
      readonly reason: ExitReason;
    }
);

/** XState's `SimulatedClock` is one. */
export interface Clock {
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(timer: unknown): void;
  /** Milliseconds that never run backwards. */
  now(): number;
}

export interface SupervisorOptions {
  /** Hears of every start and exit, the root's too. */
  onEvent?(event: SupervisorEvent): void;
  /** Gets XState's inspection events from every worker's actors. */
  inspect?(path: string, event: InspectionEvent): void;
  /** Times the shutdown deadlines, the restart periods and the machines' delays. */
  clock?: Clock;
}

const systemClock: Clock = {
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout),
  now: () => performance.now(),
};

export class Environment {
  readonly clock: Clock;
  /** Every child that has a live incarnation, by path. */
  readonly registry = new Map<string, Child>();
  readonly #options: SupervisorOptions;

  constructor(options: SupervisorOptions) {
    this.#options = options;
    this.clock = options.clock ?? systemClock;
  }

  emit(event: SupervisorEvent): void {
    try {
      this.#options.onEvent?.(event);
    } catch (error) {
      warn(`onEvent failed on ${event.type} of ${event.path}`, error);
    }
  }

  inspect(path: string, event: InspectionEvent): void {
    try {
      this.#options.inspect?.(path, event);
    } catch (error) {
      warn(`inspect failed on ${path}`, error);
    }
  }
}

function warn(text: string, error: unknown): void {
  process.emitWarning(text, { type: 'SupervisorWarning', detail: inspect(error) });
}
