/**
 * Runs commands on a home's own tmux server, one forked client each: control clients can crash the server.
 * The socket is named relative to the client's working folder, so the home's path may be of any length.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, isAbsolute, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { AttachCommand } from './terminal.js';

export const TMUX_TERM = 'tmux-256color';

const SOCKET_FILE = 'tmux.sock';
const CONFIG_FILE = 'tmux.conf';
const FLAGS = ['-u', '-S', SOCKET_FILE, '-f', CONFIG_FILE];
const TIMEOUT_MS = 10_000;
/** A turn takes one look and one paste. */
const STANDBY_CLIENTS = 2;

interface Client {
  process: ChildProcessWithoutNullStreams;
  ended: Promise<{ output?: string; fault?: string }>;
}

/** With so few keys bound, a person who attaches cannot open a shell or reach another pane. */
const CONFIG = `set -s exit-empty off
set -s escape-time 10
set -s focus-events on
set -s default-terminal ${TMUX_TERM}
set -g update-environment ''
set -g history-limit 2000
set -g automatic-rename off
set -g status-interval 0
set -g status-left ' #S '
set -g status-left-length 60
set -g status-right ' Detach: Ctrl-b d | Scroll: Ctrl-b [ (q leaves) '
set -g status-right-length 60
set -g window-status-current-format ''
unbind -a -T prefix
bind d detach-client
bind [ copy-mode
bind C-b send-prefix
`;

/** How tmux says that the server, or the pane that a command names, is not there. */
const ABSENT =
  /^(no server running|error connecting to .*\((No such file|Connection re)|server exited|lost server|can't find (session|window|pane)|no current target|no such (session|window|pane))/m;

/** The path of the tmux on PATH, if there is one. */
export function findTmux(): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, 'tmux'))
    .find(isExecutable);
}

export class TmuxClient {
  readonly #binary: string;
  readonly #folder: string;
  readonly #standby = new Set<Client>();

  constructor(binary: string, folder: string) {
    this.#binary = binary;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Must precede a command that may start the server. */
  writeConfig(): void {
    // A server that is starting may be reading the file.
    const draft = join(this.#folder, `${CONFIG_FILE}.new`);
    writeFileSync(draft, CONFIG, { mode: 0o600 });
    renameSync(draft, join(this.#folder, CONFIG_FILE));
  }

  commandLine(args: string[]): AttachCommand {
    return { command: this.#binary, args: [...FLAGS, ...args], cwd: this.#folder };
  }

  /**
   * Runs the commands in order, in one call. Resolves with what they print, or with undefined when the server or
   * their target is not there.
   */
  run(commands: string[][]): Promise<string | undefined> {
    const client = this.#start(commands.flatMap((each) => [';', ...each]).slice(1));
    return this.#finish(client, commands, '');
  }

  /** As `run`, but through a client that is already connected, if there is one. It cannot start the server. */
  runAtOnce(commands: string[][]): Promise<string | undefined> {
    const [client] = this.#standby;
    if (!client) return this.run(commands);
    this.#standby.delete(client);
    return this.#finish(
      client,
      commands,
      `${commands.map((words) => words.map(quote).join(' ')).join(' ; ')}\n`,
    );
  }

  /** Starts clients ahead of need, which takes their fork off a turn's path. Each waits for commands on its input. */
  standBy(): void {
    while (this.#standby.size < STANDBY_CLIENTS) {
      const client = this.#start(['-N', 'source-file', '-']);
      this.#standby.add(client);
      void client.ended.then(() => this.#standby.delete(client));
    }
  }

  #start(words: string[]): Client {
    const { command, args, cwd } = this.commandLine(words);
    // Detached, so that a Ctrl-C in our terminal cannot stop it halfway. A server it starts has no environment.
    const process = spawn(command, args, { cwd, env: {}, detached: true });
    for (const handle of [process, process.stdin, process.stdout, process.stderr]) (handle as Socket).unref();
    // A client that has already gone says why in its outcome.
    process.stdin.on('error', () => {});
    const ended = Promise.all([text(process.stdout), text(process.stderr), once(process, 'exit')]).then(
      ([output, errors, [status, signal]]) =>
        status === 0 ? { output } : { fault: errors.trim() || `it ended with ${signal ?? status}` },
      (error: Error) => ({ fault: existsSync(cwd) ? error.message : 'no server running' }),
    );
    return { process, ended };
  }

  async #finish(
    { process, ended }: Client,
    commands: string[][],
    input: string,
  ): Promise<string | undefined> {
    process.stdin.end(input);
    const timeout = setTimeout(() => {
      process.kill('SIGKILL');
      // The server holds the other end, so it would not close.
      process.stdout.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`));
    }, TIMEOUT_MS);
    const { output, fault } = await ended;
    clearTimeout(timeout);
    if (fault === undefined || ABSENT.test(fault)) return output;
    throw new Error(`tmux ${commands[0]?.[0]} failed: ${fault}`);
  }
}

/** One word of tmux's own command language. */
const quote = (word: string): string => `'${word.replaceAll("'", `'"'"'`)}'`;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
