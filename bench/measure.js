export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes turns between the contenders, so that load falls on all alike. Each returns one sample; this gives medians. */
export async function sideBySide(contenders, { rounds, warmUp = 0 }) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, contender] of contenders.entries()) samples[index].push(await contender(round));
  }
  return samples.map((values) => median(values.slice(warmUp)));
}
