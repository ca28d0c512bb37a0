/** Shows a person at a terminal that a long wait is alive. Pipes and files get none of it. */

const ERASE_LINE = '\r\x1b[K';
let isDrawn = false;

export function eraseProgress(): void {
  if (isDrawn) process.stderr.write(ERASE_LINE);
  isDrawn = false;
}

export function withProgress<Result>(label: string | (() => string), work: Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work;
  const startedAt = Date.now();
  const timer = setInterval(() => {
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    process.stderr.write(`${ERASE_LINE}${typeof label === 'string' ? label : label()}… ${seconds} s`);
    isDrawn = true;
  }, 1000);
  return work.finally(() => {
    clearInterval(timer);
    eraseProgress();
  });
}
