/**
 * Finds the text most like another, by the Jaccard similarity of their words. The answer is the one that comparing
 * with every text would give, but only those that could reach the threshold are compared.
 */
const THRESHOLD = 0.35;

/** `search` is the last search that met it, which spares each search a set of its own. */
interface Word {
  search: number;
  uses: number;
  /** The texts that hold it, by how many words they have. */
  texts: Map<number, Text[]>;
}

interface Text {
  search: number;
  id: string;
  order: number;
  words: Word[];
}

export class SimilarityIndex {
  readonly #words = new Map<string, Word>();
  #texts = 0;
  #searches = 0;

  add(id: string, text: string): void {
    const entries = this.#lookUp(text);
    const words = entries.map(([, word]) => word);
    const added = { search: 0, id, order: this.#texts++, words };
    for (const [spelling, word] of entries) {
      this.#words.set(spelling, word);
      word.uses++;
      if (!word.texts.has(words.length)) word.texts.set(words.length, []);
      word.texts.get(words.length)?.push(added);
    }
  }

  /** The earliest of the best, if it reaches the threshold. */
  best(text: string): { id: string; score: number } | undefined {
    const search = ++this.#searches;
    const words = this.#lookUp(text)
      .map(([, word]) => word)
      .sort((a, b) => a.uses - b.uses);
    for (const word of words) word.search = search;
    const jaccard = (shared: number, size: number): number => shared / (words.length + size - shared);

    let best: Text | undefined;
    let bar = THRESHOLD;
    for (const [index, word] of words.entries()) {
      for (const [size, others] of word.texts) {
        // A text first met here holds none of the rarer words, which caps what it can share.
        if (jaccard(Math.min(words.length - index, size), size) < bar) continue;
        for (const other of others) {
          if (other.search === search) continue;
          other.search = search;
          let shared = 0;
          for (const its of other.words) if (its.search === search) shared++;
          const score = jaccard(shared, size);
          if (score < bar || (score === bar && best && best.order < other.order)) continue;
          best = other;
          bar = score;
        }
      }
    }
    return best && { id: best.id, score: bar };
  }

  #lookUp(text: string): [string, Word][] {
    const spellings = [...new Set(text.toLowerCase().match(/[a-z0-9]+/g))];
    return spellings.map((it) => [it, this.#words.get(it) ?? { search: 0, uses: 0, texts: new Map() }]);
  }
}
