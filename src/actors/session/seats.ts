/**
 * Keeps the number of live sessions within `maxSessions`. A topic that finds no seat waits its turn, while the
 * longest-idle session is asked to give up its own.
 */
export class Seats {
  readonly #taken = new Set<number>();
  readonly #leaving = new Set<number>();
  /** Both in order of arrival. */
  readonly #waiting = new Map<number, () => void>();
  readonly #offered = new Map<number, () => void>();

  constructor(private readonly limit: number) {}

  take(topicId: number, signal: AbortSignal): Promise<void> {
    if (this.#taken.has(topicId)) return Promise.resolve();
    return new Promise((resolve, reject) => {
      this.#waiting.set(topicId, resolve);
      signal.addEventListener('abort', () => {
        this.#waiting.delete(topicId);
        reject(signal.reason);
      });
      this.#rearrange();
    });
  }

  /** Whether it waits with no session making way for it. */
  isHeldUp(topicId: number): boolean {
    return [...this.#waiting.keys()].indexOf(topicId) >= this.#leaving.size;
  }

  /** For a pane that is already running, whatever the limit says. */
  occupy(topicId: number): void {
    this.#taken.add(topicId);
    this.#rearrange();
  }

  /** Until the signal aborts, `leave` may be called to ask for the seat. */
  offer(topicId: number, leave: () => void, signal: AbortSignal): void {
    this.#leaving.delete(topicId);
    this.#offered.set(topicId, leave);
    signal.addEventListener('abort', () => this.#offered.delete(topicId));
    this.#rearrange();
  }

  release(topicId: number): void {
    this.#taken.delete(topicId);
    this.#leaving.delete(topicId);
    this.#rearrange();
  }

  #rearrange(): void {
    for (const [topicId, admit] of this.#waiting) {
      if (this.#taken.size >= this.limit) break;
      this.#waiting.delete(topicId);
      this.#taken.add(topicId);
      admit();
    }
    for (const [topicId, leave] of this.#offered) {
      if (this.#taken.size - this.#leaving.size + this.#waiting.size <= this.limit) break;
      this.#offered.delete(topicId);
      this.#leaving.add(topicId);
      leave();
    }
  }
}
