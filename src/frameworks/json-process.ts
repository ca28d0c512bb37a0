/** A CLI that speaks one JSON value a line on its standard streams. It ends when the daemon does, however that ends. */
import { spawnTethered, type Tethered } from '../terminal/tether.js';
import type { Installation } from './framework.js';
import { ProviderError } from './worker.js';

export class JsonProcess<Message> {
  readonly pid: number;
  readonly exited: Promise<string>;
  readonly #process: Tethered;
  readonly #waiting = new Set<{ take(message: Message): void; reject(error: Error): void }>();
  #death: ProviderError | undefined;

  constructor(
    { binary, env }: Installation,
    args: string[],
    cwd: string,
    private readonly onMessage: (message: Message) => void,
  ) {
    // A CLI in mid-request outlives the end of its input.
    this.#process = spawnTethered([binary, ...args], { env, cwd });
    const { child } = this.#process;
    this.pid = child.pid ?? 0;
    let [partial, complaint] = ['', ''];
    child.stdout.setEncoding('utf8').on('data', (data: string) => {
      const lines = data.split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() as string;
      for (const line of lines) this.#receive(line);
    });
    child.stderr.setEncoding('utf8').on('data', (data: string) => {
      complaint = (complaint + data).slice(-500);
    });
    this.exited = new Promise<string>((resolve) => {
      child.once('error', ({ message }) => resolve(message));
      child.once('close', (code, signal) =>
        resolve(`${binary} ended (${signal ?? code}). ${complaint}`.trim()),
      );
    });
    void this.exited.then((cause) => {
      this.#death = new ProviderError('unavailable', cause);
      for (const { reject } of this.#waiting) reject(this.#death);
    });
  }

  send(message: object): void {
    this.#process.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Resolves with the first thing that `read` makes of a message. Rejects if it throws, or the process ends. */
  until<Result>(read: (message: Message) => Result | undefined): Promise<Result> {
    if (this.#death) return Promise.reject(this.#death);
    return new Promise((resolve, reject) => {
      const take = (message: Message): void => {
        try {
          const result = read(message);
          if (result === undefined) return;
          resolve(result);
        } catch (error) {
          reject(error);
        }
        this.#waiting.delete(waiter);
      };
      const waiter = { take, reject };
      this.#waiting.add(waiter);
    });
  }

  async close(): Promise<void> {
    this.#process.end();
    await this.exited;
  }

  /** Closes the process if `greet` fails, or the signal aborts first. */
  async handshake(greet: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
    const close = (): Promise<void> => this.close();
    signal.addEventListener('abort', close);
    try {
      signal.throwIfAborted();
      await greet();
    } catch (error) {
      await close();
      throw error;
    } finally {
      signal.removeEventListener('abort', close);
    }
  }

  #receive(line: string): void {
    try {
      const message = JSON.parse(line) as Message;
      this.onMessage(message);
      for (const { take } of [...this.#waiting]) take(message);
    } catch (error) {
      // A wrapper may print a banner. JSON of a shape that we cannot read is another matter.
      if (error instanceof SyntaxError) return;
      const fault = new ProviderError('malformed-response', `The CLI sent an unreadable event: ${error}`);
      for (const { reject } of this.#waiting) reject(fault);
    }
  }
}
