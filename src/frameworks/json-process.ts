/** A CLI that speaks one JSON value a line on its standard streams. It ends when the daemon does, however that ends. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Installation } from './framework.js';
import { ProviderError } from './worker.js';

// A CLI in mid-request outlives the end of its input, so a shell beside it waits for our end of a pipe to close,
// and then ends the process group, which is theirs alone.
const TETHER = `{ trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0; } <&3 >/dev/null 2>&1 &
exec "$@" 3<&-`;

export class JsonProcess<Message> {
  readonly pid: number;
  readonly exited: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #waiting = new Set<{ take(message: Message): void; reject(error: Error): void }>();
  #death: ProviderError | undefined;

  constructor(
    { binary, env }: Installation,
    args: string[],
    cwd: string,
    private readonly onMessage: (message: Message) => void,
  ) {
    const child = spawn('/bin/sh', ['-c', TETHER, 'sh', binary, ...args], {
      env,
      cwd,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.#child = child;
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
    // A broken pipe means that it has ended, which `exited` reports.
    for (const stream of child.stdio) stream?.on('error', () => {});
    child.once('exit', () => this.#killGroup());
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
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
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
    this.#child.stdio[3]?.destroy();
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

  #killGroup(): void {
    try {
      process.kill(-this.pid, 'SIGKILL');
    } catch {
      // The tether has seen to it.
    }
  }
}
