/** Whether processes are doing anything. */
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/**
 * A text that changes when one of the processes ends, reads, writes or uses another second of CPU. Where there is
 * no /proc, only CPU time shows.
 */
export async function effortOf(pids: number[]): Promise<string> {
  if (pids.length === 0) return '';
  if (process.platform === 'linux') return (await Promise.all(pids.map(fromProcfs))).join();
  // `ps` fails when none of them is left.
  const listed = await promisify(execFile)('/bin/ps', ['-o', 'pid=,time=', '-p', pids.join()]).catch(
    () => {},
  );
  return listed?.stdout.replace(/\.\d+/g, '') ?? '';
}

async function fromProcfs(pid: number): Promise<string> {
  const read = (name: string): Promise<string> => readFile(`/proc/${pid}/${name}`, 'utf8').catch(() => '');
  const [stat, io] = await Promise.all([read('stat'), read('io')]);
  // Its own user and system time, and those of the children that it has waited for, in hundredths of a second.
  const ticks = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  const seconds = Math.floor(ticks.reduce((sum, value) => sum + Number(value), 0) / 100);
  return `${pid} ${seconds} ${io.match(/^[rw]char: \d+/gm)?.join(' ')}`;
}
