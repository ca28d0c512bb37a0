/** An expected "no", worded for the person who asked. Bridges show it as it is, with no stack trace. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: string,
    message: string,
    /** The HTTP status that fits. */
    readonly status: number = 400,
  ) {
    super(message);
  }
}
