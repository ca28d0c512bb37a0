/**
 * Runs commands on a home's own tmux server, one forked client each: control clients can crash the server.
 * The socket is named relative to the client's working folder, so the home's path may be of any length.
 */
import { spawn } from 'node:child_process';
import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { AttachCommand } from './terminal.js';

export const TMUX_TERM = 'tmux-256color';

const SOCKET_FILE = 'tmux.sock';
const CONFIG_FILE = 'tmux.conf';
const FLAGS = ['-u', '-S', SOCKET_FILE, '-f', CONFIG_FILE];
const TIMEOUT_MS = 10_000;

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
   * Runs the commands in order, in one call, with the open file `stdin` as their input. Resolves with what they
   * print, or with undefined when the server or their target is not there.
   */
  run(commands: string[][], stdin?: number): Promise<string | undefined> {
    const { command, args, cwd } = this.commandLine(commands.flatMap((each) => [';', ...each]).slice(1));
    return new Promise((resolve, reject) => {
      const fail = (why: string): void => reject(new Error(`tmux ${commands[0]?.[0]} failed: ${why}`));
      // Detached, so that a Ctrl-C in our terminal cannot stop it halfway. A server it starts has no environment.
      const client = spawn(command, args, {
        cwd,
        env: {},
        detached: true,
        stdio: [stdin ?? 'ignore', 'pipe', 'pipe'],
      });
      const timeout = setTimeout(() => {
        fail(`no answer in ${TIMEOUT_MS / 1000} s`);
        client.kill('SIGKILL');
        // The server holds the other ends, so they would not close.
        client.stdout?.destroy();
        client.stderr?.destroy();
      }, TIMEOUT_MS);
      let output = '';
      let errors = '';
      client.on('error', (error) => {
        clearTimeout(timeout);
        if (existsSync(cwd)) fail(error.message);
        else resolve(undefined);
      });
      client.stdout?.setEncoding('utf8').on('data', (text: string) => {
        output += text;
      });
      client.stderr?.setEncoding('utf8').on('data', (text: string) => {
        errors += text;
      });
      client.on('close', (status, signal) => {
        clearTimeout(timeout);
        if (status === 0) resolve(output);
        else if (ABSENT.test(errors)) resolve(undefined);
        else fail(errors.trim() || `it ended with ${signal ?? status}`);
      });
    });
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
