/** Runs a job's script or gate: the operator's own command, outside any agent. */
import { spawnTethered } from '../../../terminal/tether.js';

export interface ShellResult {
  /** Undefined if it succeeded. */
  fault: string | undefined;
  /** The end of what it printed. */
  output: string;
}

const MAX_OUTPUT = 8000;
const INHERITED = /^(HOME|USER|LOGNAME|PATH|LANG|LC_\w+|TZ|TMPDIR|SSH_AUTH_SOCK)$/;

/** It cannot outlive a daemon that is killed, and so overlap its next run. */
export function runShell(
  command: string,
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<ShellResult> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  const { child, end } = spawnTethered(['/bin/sh', '-c', command], { cwd, env });
  child.stdin.end();
  const result: ShellResult = { fault: undefined, output: '' };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      result.output = (result.output + text).slice(-MAX_OUTPUT);
    });
  }
  const timer = setTimeout(() => {
    result.fault = 'it passed its time limit';
    end();
  }, timeoutMs);
  signal.addEventListener('abort', end);
  child.on('error', (error) => {
    result.fault = `it could not start in ${cwd}: ${error.message}`;
  });
  // A process that has left the group could hold the output open for ever.
  child.on('exit', () => setTimeout(() => child.stdio.map((stream) => stream?.destroy()), 1000).unref());
  return new Promise((resolve) => {
    child.on('close', (status, killedBy) => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      if (status !== 0) result.fault ??= `it ended with ${killedBy ?? `status ${status}`}`;
      resolve({ ...result, output: result.output.trim().toWellFormed() });
    });
  });
}
