/** The two ways in which starting a tree fails. */
import { describeExit, type ExitReason, textOf } from './exit-reason.js';

/** A spec is not valid. The message names the fault. */
export class SpecError extends Error {
  override readonly name = 'SpecError';
}

/** The child at `path` ended before it had started. If it threw, `cause` is what it threw. */
export class StartError extends Error {
  override readonly name = 'StartError';

  private constructor(
    readonly path: string,
    readonly reason: ExitReason,
  ) {
    const cause = reason.type === 'crashed' ? reason.error : undefined;
    super(`${path} failed to start: ${cause === undefined ? describeExit(reason) : textOf(cause)}`, {
      cause,
    });
  }

  /** A supervisor that failed because of a descendant passes on the error that names the descendant. */
  static of(path: string, reason: ExitReason): StartError {
    const error = reason.type === 'crashed' ? reason.error : undefined;
    return error instanceof StartError && error.path.startsWith(`${path}/`)
      ? error
      : new StartError(path, reason);
  }
}
