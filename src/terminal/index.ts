/** Panes: tmux where it is installed, node-pty elsewhere. This layer knows nothing of what runs in them. */
import { mkdirSync, realpathSync } from 'node:fs';
import type { Terminal } from './terminal.js';
import { findTmux } from './tmux-client.js';
import { TmuxTerminal } from './tmux-terminal.js';

export type {
  AttachCommand,
  PaneExit,
  PaneKey,
  PaneSpec,
  RunningPane,
  Screen,
  Terminal,
  WatchedPane,
} from './terminal.js';
export { SubmitRefusedError } from './terminal.js';
export { findTmux } from './tmux-client.js';

/** Starts no process. A tmux terminal adopts the panes that an earlier one left running in the same home. */
export async function createTerminal(options: { home: string; kind?: 'tmux' | 'pty' }): Promise<Terminal> {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const home = realpathSync(options.home);
  const tmux = options.kind === 'pty' ? undefined : findTmux();
  if (tmux) return new TmuxTerminal(home, tmux);
  if (options.kind === 'tmux') throw new Error('tmux is not on PATH');
  // Imported here so that tmux users never load the native module.
  const { PtyTerminal } = await import('./pty-terminal.js');
  return new PtyTerminal(home);
}
