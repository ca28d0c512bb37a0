/** The files and commits that the stop gate's judge may cite: plans, and what has changed since the run began. */
import { execFile } from 'node:child_process';
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Evidence } from '../../policies/stop-gate.js';

const PLAN = /(^|\/)[^/]*(plan|todo|tasks|roadmap)[^/]*\.(md|txt)$|(^|\/)plans\//i;
const MAX_SCANNED = 20_000;
const MAX_LISTED = 40;
const MAX_PLANS = 3;
const EXCERPT_BYTES = 4000;

export async function gatherEvidence(workspace: string, since: number): Promise<Evidence> {
  const [listed, log] = await Promise.all([
    git(workspace, 'ls-files', '-z', '--cached', '--others', '--exclude-standard'),
    git(
      workspace,
      'log',
      '-z',
      '-10',
      '--no-show-signature',
      '--format=%h %s',
      `--since=${new Date(since).toISOString()}`,
    ),
  ]);
  const paths = (listed ?? (await readdir(workspace).catch(() => []))).slice(0, MAX_SCANNED);
  const found: { path: string; changedAt: number }[] = [];
  for (const path of paths) {
    // A link is left out, as it could lead out of the workspace.
    const stats = await lstat(join(workspace, path)).catch(() => undefined);
    if (stats?.isFile() && (stats.mtimeMs >= since || PLAN.test(path)))
      found.push({ path, changedAt: stats.mtimeMs });
  }
  const newest = found.sort((a, b) => b.changedAt - a.changedAt).map(({ path }) => path);
  const plans = newest.filter((path) => PLAN.test(path)).slice(0, MAX_PLANS);
  return {
    files: [
      ...(await Promise.all(
        plans.map(async (path) => ({ path, excerpt: await headOf(join(workspace, path)) })),
      )),
      ...newest.filter((path) => !plans.includes(path)).map((path) => ({ path })),
    ].slice(0, MAX_LISTED),
    commits: (log ?? []).map((line) => ({
      id: line.split(' ')[0] ?? '',
      subject: line.replace(/^\S+ /, '').slice(0, 200),
    })),
  };
}

/** Undefined where there is no repository or no git. Neither command runs a program that the repository names. */
async function git(cwd: string, ...args: string[]): Promise<string[] | undefined> {
  const options = {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME },
    timeout: 5000,
    maxBuffer: 2 ** 26,
  };
  const done = await promisify(execFile)('git', ['-c', 'core.fsmonitor=false', ...args], options).catch(
    () => {},
  );
  return done?.stdout.split('\0').filter(Boolean);
}

async function headOf(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  const read = await file?.read(Buffer.alloc(EXCERPT_BYTES)).finally(() => file.close());
  return read?.buffer.toString('utf8', 0, read.bytesRead);
}
