/**
 * The bus's one queue, which is what keeps publish order across subscribers. Delivery starts in a microtask, and
 * pauses after `BURST` deliveries until the event loop has turned, so a flood cannot starve timers and I/O.
 */
import type { Message } from './subscription.js';

const BURST = 1024;

export interface Recipient {
  /** Must not throw. */
  receive(payload: unknown, message: Message): void;
}

interface Delivery {
  readonly recipient: Recipient;
  readonly payload: unknown;
  readonly message: Message;
  next: Delivery | undefined;
}

export class Dispatcher {
  #first: Delivery | undefined;
  #last: Delivery | undefined;
  #state: 'idle' | 'delivering' | 'paused' = 'idle';
  #burst = 0;

  enqueue(recipient: Recipient, payload: unknown, message: Message): void {
    const delivery: Delivery = { recipient, payload, message, next: undefined };
    if (this.#last) this.#last.next = delivery;
    else this.#first = delivery;
    this.#last = delivery;

    if (this.#state !== 'idle') return;
    this.#state = 'delivering';
    void Promise.resolve().then(this.#deliver);
  }

  /** Resolves once all that is queued now has been handed over. */
  flush(): Promise<void> {
    return new Promise((resolve) => {
      this.enqueue({ receive: () => resolve() }, undefined, { subject: '', respond: () => false });
    });
  }

  readonly #deliver = (): void => {
    for (let delivery = this.#first; delivery; delivery = this.#first) {
      if (this.#burst === BURST) {
        this.#state = 'paused';
        return;
      }
      // Watching from halfway lets steady traffic start its count again without ever being paused.
      if (++this.#burst === BURST / 2) setImmediate(this.#loopTurned);
      this.#first = delivery.next;
      if (!this.#first) this.#last = undefined;
      delivery.recipient.receive(delivery.payload, delivery.message);
    }
    this.#state = 'idle';
  };

  readonly #loopTurned = (): void => {
    this.#burst = 0;
    if (this.#state !== 'paused') return;
    this.#state = 'delivering';
    this.#deliver();
  };
}
