/** Ends our panes that nothing uses, clears what they left on disk, and reports agents that are not ours. */
import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fromPromise } from 'xstate';
import { z } from 'zod';
import { frameworks } from '../../frameworks/index.js';
import { reaperMachine } from '../../machines/reaper.js';
import { externalAgents, panesOlderThan } from '../../policies/orphans.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { listProcesses, type ProcessInfo } from '../../terminal/processes.js';
import { bind } from '../binding.js';
import { panesFolder } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { announce, SYSTEM_TOPIC } from '../turns.js';

export const reaperSettings = z.object({
  orphans: z
    .strictObject({
      scanSeconds: z.number().min(0.1).max(86_400).default(60),
      graceMinutes: z.number().min(0).default(60),
      externalHours: z.number().min(0).default(4),
      externalMegabytes: z.number().min(0).default(500),
    })
    .prefault({}),
});
type ReaperRuntime = Runtime<z.infer<typeof reaperSettings>>;

declare module '../../bus/index.js' {
  interface Subjects {
    'reaper.reaped': { id: string };
  }
}

const HOUR = 3_600_000;
const FILE_LIFE_MS = 30 * 24 * HOUR;

export function reaper(runtime: ReaperRuntime): WorkerSpec {
  const { bus, config, home } = runtime;
  let filesClearedAt = 0;
  const scan = async (signal: AbortSignal): Promise<void> => {
    const processes = await listProcesses(home);
    signal.throwIfAborted();
    reportExternal(runtime, processes);
    await reapPanes(runtime, processes, signal);
    if (Date.now() - filesClearedAt < HOUR) return;
    await clearOldFiles(config.files);
    filesClearedAt = Date.now();
  };
  const machine = reaperMachine.provide({
    actors: { scan: fromPromise(({ signal }) => scan(signal)) },
    delays: { scanInterval: config.orphans.scanSeconds * 1000 },
  });
  return { id: 'orphan-sentinel', start: (scope) => void bind(scope, bus, machine, { prefix: 'reaper' }) };
}

/** A pane is tracked before it is made and its id is never reused, so one that is seen untracked stays so. */
async function reapPanes(
  runtime: ReaperRuntime,
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<void> {
  const { bus, config, home, panes, terminal } = runtime;
  const before = Date.now() - config.orphans.graceMinutes * 60_000;
  const running = new Set(processes.map(({ pane }) => pane));
  const emptied = (await olderThan(panesFolder(home), before)).filter(
    (id) => /^[a-z0-9-]+$/.test(id) && !running.has(id),
  );
  for (const id of [...panesOlderThan(processes, before, process.pid), ...emptied]) {
    signal.throwIfAborted();
    if (panes.isTracked(id)) continue;
    await terminal.close(id);
    await rm(join(panesFolder(home), id), { recursive: true, force: true });
    bus.publish('reaper.reaped', { id });
  }
}

function reportExternal(runtime: ReaperRuntime, processes: ProcessInfo[]): void {
  const { externalHours, externalMegabytes } = runtime.config.orphans;
  const isNotable = ({ startedAt, rssBytes }: ProcessInfo): boolean =>
    Date.now() - startedAt >= externalHours * HOUR || rssBytes >= externalMegabytes * 2 ** 20;
  const lines = Object.values(frameworks).flatMap(({ title, program }) => {
    const pids = externalAgents(processes, program, process.pid)
      .filter(isNotable)
      .map(({ pid }) => pid);
    return pids.length > 0 ? `${title}: ${pids.length} (pid ${pids.join(', ')})` : [];
  });
  if (lines.length === 0) return;
  const heading = `Agents that coppice did not start have run for over ${externalHours} h or hold over ${externalMegabytes} MB. It leaves them alone.`;
  const today = new Date().toISOString().slice(0, 10);
  announce(runtime, SYSTEM_TOPIC, [heading, ...lines].join('\n'), `external-agents-${today}`);
}

/** Only in topics' own folders: the operator may have pointed `files` at a folder that holds more. */
async function clearOldFiles(files: string): Promise<void> {
  for (const topic of await readdir(files, { withFileTypes: true }).catch(() => [])) {
    if (!topic.isDirectory() || !/^\d+$/.test(topic.name)) continue;
    const folder = join(files, topic.name);
    for (const name of await olderThan(folder, Date.now() - FILE_LIFE_MS))
      await rm(join(folder, name), { recursive: true, force: true });
  }
}

async function olderThan(folder: string, before: number): Promise<string[]> {
  const old: string[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const stats = await lstat(join(folder, name)).catch(() => undefined);
    if (stats && stats.mtimeMs <= before) old.push(name);
  }
  return old;
}
