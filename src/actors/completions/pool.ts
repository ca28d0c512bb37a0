/** One adapter's slots and the callers that wait for them. It outlives any slot, which joins it on each start. */
import { type Answer, ProviderError, type Question } from '../../frameworks/worker.js';
import { QUICK_TRIES } from '../../machines/slot.js';
import { FairQueue } from '../../policies/fair-queue.js';
import type { Adapter } from './adapters.js';
import type { CompletionRuntime } from './settings.js';

export interface Job extends Question {
  caller: string;
  signal: AbortSignal;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

export interface SlotView {
  state: string;
  pid: number | null;
  /** Launches that have failed in a row, and why the last did. */
  failures: number;
  cause?: string;
}

export interface Slot {
  view(): SlotView;
  isFree(): boolean;
  serves(model: string | undefined): boolean;
  assign(job: Job): void;
  wake(): void;
}

export type PoolState = 'off' | 'healthy' | 'degraded' | 'degraded_persistent';

export interface PoolView {
  state: PoolState;
  cause?: string;
  queued: number;
  slots: SlotView[];
}

declare module '../../bus/index.js' {
  interface Subjects {
    'pool.degraded': { cause?: string };
    'pool.degraded_persistent': { cause?: string };
    'pool.healed': object;
  }
}

export class Pool {
  readonly slots = new Set<Slot>();
  /** Called when a caller has to wait, so that a canary can give its slot up. */
  onWaiting: ((caller: string) => void) | undefined;
  readonly #queue = new FairQueue<Job>();
  #state: PoolState;

  constructor(
    private readonly runtime: CompletionRuntime,
    readonly adapter: Adapter,
    readonly size: number,
  ) {
    this.#state = size > 0 ? 'healthy' : 'off';
  }

  get draws(): Adapter['draws'] {
    return this.adapter.draws;
  }

  get isDegraded(): boolean {
    return this.#state.startsWith('degraded');
  }

  view(): PoolView {
    const slots = [...this.slots].map((slot) => slot.view());
    return {
      state: this.#state,
      cause: slots.find(({ cause }) => cause)?.cause,
      queued: this.#queue.size,
      slots,
    };
  }

  /** Rejects with the signal's reason as soon as it aborts. */
  ask(question: Question, caller: string, signal: AbortSignal): Promise<Answer> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const { maxQueue } = this.runtime.config.completions;
      // A caller with nothing in line still gets in, so that a flood from outside cannot shut the guards out.
      if (this.#queue.size >= maxQueue && this.#queue.countOf(caller) > 0) {
        const full = `${maxQueue} completions already wait for ${this.adapter.name}. Try again shortly.`;
        throw new ProviderError('queue-full', full, Date.now() + 1000);
      }
      const job = { ...question, caller, signal, resolve, reject };
      signal.addEventListener('abort', () => {
        this.#queue.remove(job);
        reject(signal.reason);
      });
      this.#queue.add(job);
      this.review();
      if (this.#queue.countOf(caller) > 0) this.onWaiting?.(caller);
    });
  }

  /** Called whenever the queue or a slot has changed. */
  review(): void {
    const slots = [...this.slots];
    while (this.#queue.size > 0) {
      const free = slots.filter((slot) => slot.isFree());
      if (!free[0]) break;
      const job = this.#queue.take() as Job;
      (free.find((slot) => slot.serves(job.model)) ?? free[0]).assign(job);
    }
    if (this.adapter.standing) this.#reviewHealth();
    else this.#meetDemand(slots);
  }

  /** Nobody is kept waiting for a pool in which nothing works. */
  launchFailed(error: ProviderError): void {
    const isWorking = ({ state }: SlotView): boolean => ['ready', 'busy', 'clearing'].includes(state);
    if (!this.view().slots.some(isWorking)) this.#refuseAll(error);
  }

  #meetDemand(slots: Slot[]): void {
    const inState = (...states: string[]): Slot[] =>
      slots.filter((slot) => states.includes(slot.view().state));
    const unmet = this.#queue.size - inState('starting', 'clearing').length;
    // While launches fail, those that work get through the queue alone.
    const isBusy = inState('busy', 'clearing').length > 0;
    const sleepers = inState('cold').filter((slot) => !isBusy || slot.view().failures === 0);
    if (unmet > 0) sleepers[0]?.wake();
  }

  #reviewHealth(): void {
    const { slots, cause } = this.view();
    if (slots.length < this.size) return;
    const failures = slots.map((slot) => slot.failures);
    if (Math.min(...failures) > 0)
      this.#refuseAll(new ProviderError('unavailable', `The pool is down: ${cause}`));

    const worst = Math.max(...failures);
    const state = worst > QUICK_TRIES ? 'degraded_persistent' : worst > 0 ? 'degraded' : 'healthy';
    if (state === this.#state) return;
    this.#state = state;
    this.runtime.bus.publish(state === 'healthy' ? 'pool.healed' : `pool.${state}`, { cause });
  }

  #refuseAll(error: ProviderError): void {
    while (this.#queue.size > 0) this.#queue.take()?.reject(error);
  }
}
