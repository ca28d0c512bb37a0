/**
 * What every back end promises: programs in panes, known by our own ids. A pane that is gone is an ordinary
 * answer, except to `submit`; any other failure throws. The full contract is in specs/panes.md.
 */

export interface PaneSpec {
  /** Ours: `[a-z0-9-]+`, unique per start. */
  id: string;
  command: string;
  args: string[];
  cwd: string;
  /** The program's whole environment, apart from `TERM` and the mark. */
  env: Record<string, string>;
  /** The pane's private folder, which must exist. The names `launch.sh`, `tether` and `exit` are taken. */
  dir: string;
}

export interface Screen {
  /** Every visible row, without trailing spaces. */
  lines: string[];
  cursor: { x: number; y: number };
  /** Whether the cursor's row has dim text. Undefined where the program styles nothing. */
  isRowDim: boolean | undefined;
  title: string;
  /** A person is looking at this pane. */
  attached: boolean;
  /** The pane is in copy mode. */
  scrolling: boolean;
  /** The key of the last submit. */
  typed: string | undefined;
}

export interface PaneExit {
  /** 128+n for a signal; undefined when lost. */
  status: number | undefined;
  /** The terminal itself went: the tmux server died, the machine rebooted or the pane was killed. */
  lost: boolean;
  /** What the program printed last, when known. */
  lastLines: string;
}

export type PaneKey = 'Enter' | 'Escape' | 'Up' | 'Down' | 'C-c';

export interface RunningPane {
  id: string;
  /** The launcher, whose child is the program. */
  pid: number;
}

export interface WatchedPane extends RunningPane {
  dir: string;
}

export interface AttachCommand {
  command: string;
  args: string[];
  cwd: string;
}

export interface Terminal {
  readonly kind: 'tmux' | 'pty';
  /** Resolves with the launcher's pid once the launcher runs. */
  open(spec: PaneSpec): Promise<{ pid: number }>;
  /** The panes whose program still runs. */
  list(): Promise<RunningPane[]>;
  /** Undefined when the pane is gone or its program has exited. */
  look(id: string): Promise<Screen | undefined>;
  /** Pastes `text` and presses Enter, at most once per key. Throws `SubmitRefusedError` when it cannot. */
  submit(id: string, text: string, key: string): Promise<void>;
  /** Leaves copy mode first, where the key would be swallowed. */
  press(id: string, key: PaneKey): Promise<void>;
  leaveScrollback(id: string): Promise<void>;
  /** Calls back once, also when the pane had ended before the call, and never after `signal` aborts. */
  watchExit(pane: WatchedPane, onExit: (exit: PaneExit) => void, signal: AbortSignal): void;
  /** Ends the pane and every process with its mark, and confirms that they have gone. Idempotent. */
  close(id: string): Promise<void>;
  /** Undefined when this back end has nothing to attach to. */
  attachCommand(id: string): AttachCommand | undefined;
  /** Ends every pane and marked process of this home, and the server. */
  closeAll(): Promise<void>;
}

export const PANE_SIZE = { columns: 120, rows: 40 } as const;

export const PASTE_START = '\x1b[200~';
export const PASTE_END = '\x1b[201~';

const REFUSALS = {
  gone: 'its program is not running',
  scrolling: 'a person is scrolling it',
  'unsafe-text': 'the text holds the sequence that ends a paste',
} as const;

/** Nothing was typed, and the key is still unused. */
export class SubmitRefusedError extends Error {
  override readonly name = 'SubmitRefusedError';
  readonly reason: keyof typeof REFUSALS;

  constructor(id: string, reason: keyof typeof REFUSALS) {
    super(`Nothing was typed into pane ${id}: ${REFUSALS[reason]}`);
    this.reason = reason;
  }
}

/** Ids end up in tmux commands and file names, unquoted. */
export function checkPaneId(id: string): string {
  if (!/^[a-z0-9-]+$/.test(id)) {
    throw new Error(`A pane id is made of a-z, 0-9 and "-", not ${JSON.stringify(id)}`);
  }
  return id;
}

/** Whatever followed an early end of the paste would arrive as keystrokes. */
export function checkPasteable(id: string, text: string): void {
  if (text.includes(PASTE_END)) throw new SubmitRefusedError(id, 'unsafe-text');
}
