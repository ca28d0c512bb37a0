/**
 * Finds the text most like another, by the Jaccard similarity of their words. The answer is the one that comparing
 * with every text would give, but only those that could reach the threshold are compared.
 */
export const JOIN_THRESHOLD = 0.35;

interface Entry {
  id: string;
  order: number;
  words: Set<string>;
}

const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[a-z0-9]+/g));

export class SimilarityIndex {
  /** For each word, the texts that hold it, by how many words they have. */
  readonly #postings = new Map<string, { count: number; bySize: Map<number, Entry[]> }>();
  #size = 0;

  add(id: string, text: string): void {
    const entry = { id, order: this.#size++, words: wordsOf(text) };
    for (const word of entry.words) {
      const posting = this.#postings.get(word) ?? { count: 0, bySize: new Map() };
      const entries = posting.bySize.get(entry.words.size) ?? [];
      entries.push(entry);
      posting.bySize.set(entry.words.size, entries);
      posting.count++;
      this.#postings.set(word, posting);
    }
  }

  /** The earliest of the best, if it reaches the threshold. */
  best(text: string): { id: string; score: number } | undefined {
    const count = (word: string): number => this.#postings.get(word)?.count ?? 0;
    const words = [...wordsOf(text)].sort((a, b) => count(a) - count(b));
    const jaccard = (shared: number, size: number): number => shared / (words.length + size - shared);
    const seen = new Set<Entry>();
    let best: Entry | undefined;
    let bar = JOIN_THRESHOLD;
    for (const [index, word] of words.entries()) {
      for (const [size, entries] of this.#postings.get(word)?.bySize ?? []) {
        // A text first met here holds none of the rarer words, which caps what it can share.
        if (jaccard(Math.min(words.length - index, size), size) < bar) continue;
        for (const entry of entries) {
          if (seen.has(entry)) continue;
          seen.add(entry);
          const score = jaccard(words.filter((it) => entry.words.has(it)).length, size);
          if (score < bar || (score === bar && best && best.order < entry.order)) continue;
          best = entry;
          bar = score;
        }
      }
    }
    return best && { id: best.id, score: bar };
  }
}
