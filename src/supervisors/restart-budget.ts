/** OTP's restart intensity: at most `intensity` restarts within any `period` milliseconds. */
export class RestartBudget {
  /** The times of the last `intensity` restarts, as a ring. */
  readonly #times: number[] = [];
  #oldest = 0;

  constructor(
    readonly intensity: number,
    readonly period: number,
  ) {}

  /** Records a restart. False if it is one too many. */
  spend(now: number): boolean {
    if (this.intensity === 0 || now - (this.#times[this.#oldest] ?? -Infinity) <= this.period) return false;
    this.#times[this.#oldest] = now;
    this.#oldest = (this.#oldest + 1) % this.intensity;
    return true;
  }
}
