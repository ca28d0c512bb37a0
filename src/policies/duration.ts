/** A length of time in words for a person: `45 s`, `12 min`. */
export const duration = (ms: number): string =>
  ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
