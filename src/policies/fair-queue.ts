/** A queue in which callers take turns, and each caller's own items keep their order. */
export class FairQueue<Item extends { caller: string }> {
  readonly #lines = new Map<string, Item[]>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(item: Item): void {
    const line = this.#lines.get(item.caller) ?? [];
    line.push(item);
    this.#lines.set(item.caller, line);
    this.#size++;
  }

  /** Takes the next caller's oldest item, and sends that caller to the back. */
  take(): Item | undefined {
    for (const [caller, line] of this.#lines) {
      const item = line.shift();
      this.#size--;
      this.#lines.delete(caller);
      if (line.length > 0) this.#lines.set(caller, line);
      return item;
    }
    return undefined;
  }

  remove(item: Item): void {
    const line = this.#lines.get(item.caller) ?? [];
    if (!line.includes(item)) return;
    line.splice(line.indexOf(item), 1);
    this.#size--;
    if (line.length === 0) this.#lines.delete(item.caller);
  }

  countOf(caller: string): number {
    return this.#lines.get(caller)?.length ?? 0;
  }
}
