/**
 * The process table on Linux, from /proc. Reads are synchronous: these files are in memory, and a trip through
 * the thread pool costs several times the read. Kernel threads are left out.
 */
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import type { MarkedEntry, ProcessInfo, ProcessTable } from './process-table.js';

/** /proc counts time in USER_HZ, which is 100 wherever Node runs. */
const MS_PER_TICK = 10;
const KERNEL_THREAD_FLAG = 0x0020_0000;

type Stat = Omit<MarkedEntry, 'pane'>;

const chunk = Buffer.allocUnsafe(64 * 1024);
let bootedAt: number | undefined;

export const procfsTable: ProcessTable = {
  entries: async () => readStats(),
  marked: async (markPrefix) => readMarked(markPrefix),
  detailed: async (markPrefix) => readMarked(markPrefix).flatMap(withDetails),
  isRunning: (pid) => readStat(pid) !== undefined,
};

function readStats(): Stat[] {
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .flatMap((pid) => readStat(pid) ?? []);
}

function readStat(pid: number): Stat | undefined {
  const text = read(`/proc/${pid}/stat`, 'utf8');
  if (!text) return undefined;
  // The name may hold spaces and brackets of its own.
  const nameEnd = text.lastIndexOf(')');
  const fields = text.slice(nameEnd + 2).split(' ', 20);
  const [state, ppid, flags, threads, startTicks] = [0, 1, 6, 17, 19].map((index) => fields[index]);
  // The first thread shows as a zombie while the others still run.
  const dead = state === 'X' || (state === 'Z' && Number(threads) <= 1);
  if (dead || Number(flags) & KERNEL_THREAD_FLAG) return undefined;
  // Read once, so that a change of the clock cannot give one process two start times.
  bootedAt ??= Date.now() - Math.round(Number.parseFloat(read('/proc/uptime', 'utf8') ?? '0') * 1000);
  return {
    pid,
    ppid: Number(ppid),
    name: text.slice(text.indexOf('(') + 1, nameEnd),
    startedAt: bootedAt + Number(startTicks) * MS_PER_TICK,
  };
}

function readMarked(markPrefix: string): MarkedEntry[] {
  const mark = new RegExp(`\0${markPrefix}([a-z0-9-]+)\0`);
  return readStats().map((stat) => {
    const environment = read(`/proc/${stat.pid}/environ`, 'latin1') ?? '';
    return { ...stat, pane: mark.exec(`\0${environment}`)?.[1] };
  });
}

function withDetails(entry: MarkedEntry): ProcessInfo[] {
  const commandLine = read(`/proc/${entry.pid}/cmdline`, 'utf8');
  const status = read(`/proc/${entry.pid}/status`, 'utf8');
  if (commandLine === undefined || status === undefined) return [];
  const argv = commandLine ? commandLine.replace(/\0+$/, '').split('\0') : [];
  return [{ ...entry, argv, rssBytes: Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024 }];
}

/** Undefined when the process has gone or is someone else's. */
function read(path: string, encoding: BufferEncoding): string | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    let text = '';
    let length: number;
    do {
      length = readSync(fd, chunk);
      text += chunk.toString(encoding, 0, length);
    } while (length === chunk.length);
    return text;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ESRCH' || code === 'EACCES' || code === 'EPERM') return undefined;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
