import type { Store } from '../../store/index.js';

import type { Placement } from '../../store/sessions.js';

export interface BootedPane {
  pane: string;
  panePid: number;
  agentPid: number;
}

type TakeSpare = (placement: Placement) => BootedPane | undefined;

/** Which panes are in use. Sessions record theirs in the store; any other lasts only as long as its keeper. */
export class PaneRegistry {
  readonly #kept = new Set<string>();

  #takeSpare: TakeSpare | undefined;

  constructor(private readonly store: Store) {}

  /** Call it before the pane is made, and the returned function once it has closed or been handed to a session. */
  keep(id: string): () => void {
    this.#kept.add(id);
    return () => this.#kept.delete(id);
  }

  offerSpare(take: TakeSpare, signal: AbortSignal): void {
    this.#takeSpare = take;
    signal.addEventListener('abort', () => {
      this.#takeSpare = undefined;
    });
  }

  /** The caller must record the pane before it next awaits. */
  takeSpare(placement: Placement): BootedPane | undefined {
    return this.#takeSpare?.(placement);
  }

  isTracked(id: string): boolean {
    return this.#kept.has(id) || this.store.sessions.hasPane(id);
  }
}
