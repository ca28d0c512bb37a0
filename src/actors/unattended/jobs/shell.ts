/** Runs a job's script or gate: the operator's own command, outside any agent. */
import { spawn } from 'node:child_process';

export interface ShellResult {
  /** Undefined if it succeeded. */
  fault: string | undefined;
  /** The end of what it printed. */
  output: string;
}

const MAX_OUTPUT = 8000;
const INHERITED = /^(HOME|USER|LOGNAME|PATH|LANG|LC_\w+|TZ|TMPDIR|SSH_AUTH_SOCK)$/;

/**
 * The command has a process group of its own, which a watcher ends when our pipe closes. So it cannot outlive a
 * daemon that is killed, and then overlap its next run.
 */
const TETHERED =
  'exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$COPPICE_JOB" 3<&-';

export function runShell(
  command: string,
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<ShellResult> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), COPPICE_JOB: command };
  const child = spawn('/bin/sh', ['-c', TETHERED], { cwd, env, detached: true });
  const result: ShellResult = { fault: undefined, output: '' };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      result.output = (result.output + text).slice(-MAX_OUTPUT);
    });
  }
  const end = (): void => void child.stdin.destroy();
  const timer = setTimeout(() => {
    result.fault = 'it passed its time limit';
    end();
  }, timeoutMs);
  signal.addEventListener('abort', end);
  child.on('error', (error) => {
    result.fault = `it could not start in ${cwd}: ${error.message}`;
  });
  // A process that has left the group could hold the output open for ever.
  child.on('exit', () =>
    setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), 1000).unref(),
  );
  return new Promise((resolve) => {
    child.on('close', (status, killedBy) => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      if (status !== 0) result.fault ??= `it ended with ${killedBy ?? `status ${status}`}`;
      resolve({ ...result, output: result.output.trim().toWellFormed() });
    });
  });
}
