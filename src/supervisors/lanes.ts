/** Runs the jobs that share a key one at a time, in order, and never inside the call that adds them. */
export class Lanes {
  readonly #lastJobs = new Map<string, Promise<unknown>>();

  run<Result>(key: string, job: () => Result | Promise<Result>): Promise<Result> {
    const result = (this.#lastJobs.get(key) ?? Promise.resolve()).then(job);
    const release = (): void => {
      if (this.#lastJobs.get(key) === settled) this.#lastJobs.delete(key);
    };
    const settled = result.then(release, release);
    this.#lastJobs.set(key, settled);
    return result;
  }
}
