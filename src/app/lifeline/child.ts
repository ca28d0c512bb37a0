/** One process under the lifeline: its log passed on and its end kept, and a stop that always ends it. */
import { type ChildProcess, fork } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import type { FromChild, FromLifeline } from './protocol.js';

const LOG_TAIL_CHARACTERS = 8000;
const STOP_DEADLINE_MS = 20_000;
const LAST_WORDS_MS = 200;

export interface Ending {
  code: number | null;
  signal: NodeJS.Signals | null;
  log: string;
}

export class Child {
  readonly ended: Promise<Ending>;
  readonly #process: ChildProcess;

  constructor(script: URL, env: NodeJS.ProcessEnv, onMessage: (message: FromChild) => void) {
    const child = fork(script, {
      env: { ...env, COPPICE_LOG_PRETTY: process.stderr.isTTY ? '1' : undefined },
      stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
    }).on('message', onMessage);
    this.#process = child;

    let log = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-LOG_TAIL_CHARACTERS);
      process.stderr.write(text);
    });
    const closed = new Promise((resolve) => child.on('close', resolve));
    this.ended = new Promise((resolve) => {
      child.on('error', ({ message }) => resolve({ code: 1, signal: null, log: message }));
      child.on('exit', async (code, signal) => {
        // Something that it started may still hold its stderr open.
        await Promise.race([closed, pause(LAST_WORDS_MS)]);
        resolve({ code, signal, log });
      });
    });
  }

  send(message: FromLifeline): void {
    this.#process.send(message, () => {});
  }

  kill(): void {
    this.#process.kill('SIGKILL');
  }

  async stop(): Promise<void> {
    const deadline = setTimeout(() => this.kill(), STOP_DEADLINE_MS);
    this.#process.kill('SIGTERM');
    await this.ended;
    clearTimeout(deadline);
  }
}
