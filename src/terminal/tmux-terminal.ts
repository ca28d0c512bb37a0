/**
 * Panes in the home's own tmux server, one session each, named by the pane's id. Nothing is kept in memory: the
 * server holds each pane's screen and submitted keys, and `<home>/tmux/<id>` links to its folder. So panes outlive
 * this process, and a new instance on the same home has adopted them by being made.
 */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ExitWatcher, type FinalOutput } from './exit-watcher.js';
import {
  checkSpec,
  discardLauncher,
  EXITED_TITLE,
  launcherStarted,
  programState,
  writeLauncher,
} from './launcher.js';
import { isRunning } from './processes.js';
import { sweep } from './sweep.js';
import {
  type AttachCommand,
  checkPaneId,
  checkPasteable,
  PANE_SIZE,
  type PaneExit,
  type PaneKey,
  type PaneSpec,
  type RunningPane,
  type Screen,
  SubmitRefusedError,
  type Terminal,
  type WatchedPane,
} from './terminal.js';
import { TMUX_TERM, TmuxClient } from './tmux-client.js';
import { waitUntil } from './wait.js';

const SERVER_TIMEOUT_MS = 5_000;
const STANDBY_DELAY_MS = 100;
const ESCAPE = '\x1b';
const SCREEN_FORMAT = '#{cursor_x} #{cursor_y} #{session_attached} #{pane_in_mode} #{@typed} #{pane_title}';

export class TmuxTerminal implements Terminal {
  readonly kind = 'tmux';
  readonly #home: string;
  readonly #folder: string;
  readonly #tmux: TmuxClient;
  readonly #exits = new ExitWatcher((id) => this.#finalOutput(id));

  constructor(home: string, binary: string) {
    this.#home = home;
    this.#folder = join(home, 'tmux');
    this.#tmux = new TmuxClient(binary, this.#folder);
  }

  async open(spec: PaneSpec): Promise<{ pid: number }> {
    checkSpec(spec);
    const link = this.#dirOf(spec.id);
    if (existsSync(link)) throw new Error(`Cannot open pane ${spec.id}: it is already open`);
    rmSync(link, { force: true });
    symlinkSync(resolve(spec.dir), link);
    try {
      // A server that is on its way out drops its clients. The next client starts a new one.
      let pid: number | undefined;
      await waitUntil(async () => {
        pid = await this.#launch(spec);
        if (pid === undefined) await this.#endPane(spec.id);
        return pid !== undefined;
      }, SERVER_TIMEOUT_MS);
      if (pid === undefined) throw new Error(`Cannot open pane ${spec.id}: its launcher did not start`);
      return { pid };
    } catch (error) {
      discardLauncher(spec.dir);
      rmSync(link, { force: true });
      throw error;
    }
  }

  async list(): Promise<RunningPane[]> {
    const output = await this.#tmux.run([['list-panes', '-a', '-F', '#{session_name} #{pane_pid}']]);
    return [...(output ?? '').matchAll(/^([a-z0-9-]+) (\d+)$/gm)]
      .map(([, id = '', pid]) => ({ id, pid: Number(pid) }))
      .filter(({ id }) => this.#runs(id));
  }

  async look(id: string): Promise<Screen | undefined> {
    const capture = await this.#capture(id, SCREEN_FORMAT, [[], ['-e']]);
    if (!capture || !this.#runs(id)) return undefined;
    const [x, y, clients, modes, typed, ...title] = capture.facts.split(' ');
    const styled = capture.lines.splice(capture.lines.length / 2);
    return {
      lines: capture.lines,
      cursor: { x: Number(x), y: Number(y) },
      isRowDim: styled.some((line) => line.includes(ESCAPE)) ? setsDim(styled[Number(y)]) : undefined,
      title: title.join(' '),
      attached: clients !== '0',
      scrolling: modes !== '0',
      typed: typed ? Buffer.from(typed.slice(1), 'hex').toString() : undefined,
    };
  }

  async submit(id: string, text: string, key: string): Promise<void> {
    checkPasteable(id, text);
    if (!this.#runs(id)) throw new SubmitRefusedError(id, 'gone');
    const pane = target(id);
    const buffer = randomUUID();
    const sent = `@sent-${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
    // tmux makes no buffer of an empty file.
    const withText = (command: string): string[] => (text ? [command] : []);
    // `if-shell` does not fail on a missing target, hence the test of the name. A paste into a dead pane would
    // crash the server.
    const gone = `#{||:#{!=:#{session_name},${id}},#{||:#{pane_dead},#{==:#{pane_title},${EXITED_TITLE}}}}`;
    const refusal = `#{?${gone},gone,#{?${sent},repeated,#{?pane_in_mode,scrolling,}}}`;
    // The server runs a branch without serving anything else, so the paste and its record cannot be parted.
    const type = [
      ...withText(`paste-buffer -d -p -r -b ${buffer} -t ${pane}`),
      `send-keys -t ${pane} Enter`,
      `set-option -p -t ${pane} ${sent} 1`,
      `set-option -p -t ${pane} @typed x${Buffer.from(key).toString('hex')}`,
      'display-message -p typed',
    ];
    const refuse = [...withText(`delete-buffer -b ${buffer}`), `display-message -p -t ${pane} '${refusal}'`];
    // Unlike a pipe, a file is whole even if we die. One that we leave behind goes with the pane's folder.
    const file = join(id, `${buffer}.paste`);
    const commands = [
      ...(text ? [['load-buffer', '-b', buffer, file]] : []),
      ['if-shell', '-F', '-t', pane, refusal, refuse.join(' ; '), type.join(' ; ')],
    ];
    writeFileSync(join(this.#folder, file), text, { mode: 0o600 });
    const removeFile = (): void => rmSync(join(this.#folder, file), { force: true });
    const outcome = (await this.#tmux.runAtOnce(commands).finally(removeFile))?.trim();
    // Not at once: the forks would compete with the program for the processor, just as it reads the paste.
    if (outcome === 'typed') setTimeout(() => this.#tmux.standBy(), STANDBY_DELAY_MS).unref();
    if (outcome === 'typed' || outcome === 'repeated') return;
    throw new SubmitRefusedError(id, outcome === 'scrolling' ? 'scrolling' : 'gone');
  }

  async press(id: string, key: PaneKey): Promise<void> {
    await this.#tmux.run([leaveCopyMode(id), ['send-keys', '-t', target(id), key]]);
  }

  async leaveScrollback(id: string): Promise<void> {
    await this.#tmux.run([leaveCopyMode(id)]);
  }

  watchExit(pane: WatchedPane, onExit: (exit: PaneExit) => void, signal: AbortSignal): void {
    this.#exits.watch(pane, onExit, signal);
  }

  async close(id: string): Promise<void> {
    await this.#endPane(id);
    rmSync(this.#dirOf(id), { force: true });
  }

  attachCommand(id: string): AttachCommand {
    // Without -N, a server would be started if there were none, with the person's environment.
    return this.#tmux.commandLine(['-N', 'attach-session', '-t', target(id)]);
  }

  async closeAll(): Promise<void> {
    await sweep({ home: this.#home, grace: 'running', hangUp: () => this.#endServer() });
    if (!existsSync(this.#folder)) return;
    for (const entry of readdirSync(this.#folder, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) rmSync(join(this.#folder, entry.name), { force: true });
    }
  }

  #dirOf(id: string): string {
    return join(this.#folder, checkPaneId(id));
  }

  #runs(id: string): boolean {
    return programState(this.#dirOf(id)).is === 'running';
  }

  /** The launcher's pid, or undefined when the server went away before the launcher ran. */
  async #launch(spec: PaneSpec): Promise<number | undefined> {
    this.#tmux.writeConfig();
    const launcher = writeLauncher(this.#home, spec, TMUX_TERM);
    const size = ['-x', String(PANE_SIZE.columns), '-y', String(PANE_SIZE.rows)];
    const output = await this.#tmux.run([
      ['new-session', '-d', '-s', spec.id, ...size, '-c', '/', '-P', '-F', '#{pane_pid}', ...launcher],
      // tmux prefers the size of anyone attached to another session. Resizing pins the size, so unpin it again.
      ['resize-window', '-t', target(spec.id), ...size],
      ['set-option', '-w', '-u', '-t', target(spec.id), 'window-size'],
    ]);
    const pid = Number(output);
    return pid > 0 && (await launcherStarted(spec.dir, pid)) ? pid : undefined;
  }

  #endPane(id: string): Promise<void> {
    return sweep({
      home: this.#home,
      pane: id,
      grace: this.#runs(id) ? 'running' : 'leftovers',
      hangUp: () => this.#tmux.run([['kill-session', '-t', target(id)]]),
    });
  }

  async #endServer(): Promise<void> {
    const pid = Number(await this.#tmux.run([['display-message', '-p', '#{pid}']]));
    if (!pid) return;
    await this.#tmux.run([['kill-server']]);
    if (!(await waitUntil(() => !isRunning(pid), SERVER_TIMEOUT_MS))) {
      throw new Error(`The tmux server (pid ${pid}) did not exit`);
    }
  }

  async #finalOutput(id: string): Promise<FinalOutput | undefined> {
    const capture = await this.#capture(id, '#{pane_title}', [['-J', '-S', `-${PANE_SIZE.rows}`]]);
    return capture && { lines: capture.lines, complete: capture.facts === EXITED_TITLE };
  }

  /** The pane's text, once for each set of flags, and one line of facts about it in the given format. */
  async #capture(
    id: string,
    format: string,
    flagSets: string[][],
  ): Promise<{ lines: string[]; facts: string } | undefined> {
    const output = await this.#tmux.runAtOnce([
      ...flagSets.map((flags) => ['capture-pane', '-p', ...flags, '-t', target(id)]),
      ['display-message', '-p', '-t', target(id), format],
    ]);
    const lines = output?.split('\n').slice(0, -1);
    const facts = lines?.pop();
    return lines && facts !== undefined ? { lines, facts } : undefined;
  }
}

/** tmux writes attributes in a sequence apart from colours, and 2 is dim. */
const setsDim = (row = ''): boolean => row.split(ESCAPE).some((part) => /^\[(\d;)*2(;\d)*m/.test(part));

/** Without the `=`, tmux would take `t-1` for `t-10`. */
function target(id: string): string {
  return `=${checkPaneId(id)}:`;
}

function leaveCopyMode(id: string): string[] {
  return ['copy-mode', '-q', '-t', target(id)];
}
