/**
 * The process table where there is no /proc (macOS), from `ps`. It prints arguments joined by spaces, so `argv`
 * is split at spaces, and start times are whole seconds.
 */
import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import type { ProcessInfo, ProcessTable } from './process-table.js';

const SHOW_ENVIRONMENT = process.platform === 'darwin' ? '-E' : 'e';
const ROW = /^(\d+) +(\d+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) +(.*)$/;

type Row = Omit<ProcessInfo, 'argv' | 'pane'>;

export const psTable: ProcessTable = {
  entries: readRows,
  marked: readDetailed,
  detailed: readDetailed,
  isRunning(pid) {
    try {
      return process.kill(pid, 0);
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'EPERM';
    }
  },
};

async function readRows(): Promise<Row[]> {
  return [...(await ps(['ppid', 'rss', 'state', 'lstart', 'ucomm']))].flatMap(([pid, columns]) => {
    const [, ppid, rssKiB, state, started, name] = ROW.exec(columns) ?? [];
    if (!started || !name || state?.startsWith('Z')) return [];
    const startedAt = Date.parse(`${started} UTC`);
    return [{ pid, ppid: Number(ppid), name: basename(name), startedAt, rssBytes: Number(rssKiB) * 1024 }];
  });
}

async function readDetailed(markPrefix: string): Promise<ProcessInfo[]> {
  const mark = new RegExp(` ${markPrefix}([a-z0-9-]+)(?: |$)`);
  const [rows, commands, withEnvironments] = await Promise.all([
    readRows(),
    ps(['command']),
    ps(['command'], SHOW_ENVIRONMENT),
  ]);
  return rows.flatMap((row) => {
    const command = commands.get(row.pid);
    if (command === undefined) return [];
    // Only what follows the arguments is environment: naming the mark in an argument is not bearing it.
    const both = withEnvironments.get(row.pid);
    const environment = both?.startsWith(command) ? both.slice(command.length) : '';
    return [{ ...row, argv: command.split(' '), pane: mark.exec(environment)?.[1] }];
  });
}

/** The text of the given columns, by pid. */
async function ps(columns: string[], ...flags: string[]): Promise<Map<number, string>> {
  const format = ['pid', ...columns].flatMap((column) => ['-o', `${column}=`]);
  const { stdout } = await promisify(execFile)('/bin/ps', ['-A', '-ww', ...flags, ...format], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const rows = stdout.matchAll(/^ *(\d+) +(.*)$/gm);
  return new Map([...rows].map(([, pid, text = '']) => [Number(pid), text.trimEnd()]));
}
