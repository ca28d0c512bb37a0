/** Starts a process that ends when the daemon does, however that ends, together with all that it has started. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';

// A shell beside it waits for our end of a pipe to close, and then ends the process group, which is theirs alone.
const TETHER = `{ trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0; } <&3 >/dev/null 2>&1 &
exec "$@" 3<&-`;

export interface Tethered {
  child: ChildProcessWithoutNullStreams;
  /** SIGTERM, and a second later SIGKILL. */
  end(): void;
}

export function spawnTethered(argv: string[], options: { cwd: string; env: NodeJS.ProcessEnv }): Tethered {
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...argv], {
    ...options,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  // A broken pipe means that it has ended, which `close` reports.
  for (const stream of child.stdio) stream?.on('error', () => {});
  child.once('exit', () => {
    try {
      process.kill(-(child.pid as number), 'SIGKILL');
    } catch {
      // The tether has seen to it.
    }
  });
  return { child, end: () => void child.stdio[3]?.destroy() };
}
