import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { markPrefix } from '../../src/terminal/mark.js';
import { descendantsOf } from '../../src/terminal/processes.js';
import { procfsTable } from '../../src/terminal/procfs-table.js';
import { psTable } from '../../src/terminal/ps-table.js';
import { eventually, setUp, startBystander } from './harness.js';

const prefix = markPrefix(join(tmpdir(), `coppice-processes-${process.pid}`));
const markOf = (entry: string) => Object.fromEntries([entry.split('=')]);
const tables = process.platform === 'linux' ? { '/proc': procfsTable, ps: psTable } : { ps: psTable };

describe.each(Object.entries(tables))('the process table from %s', (_source, table) => {
  const find = async (pid: number) => (await table.detailed(prefix)).find((each) => each.pid === pid);

  it('describes a process, and names the pane whose mark it bears', async () => {
    const pid = await startBystander('sleep', ['600'], {
      PADDING: 'x'.repeat(100_000),
      ...markOf(`${prefix}pane-1`),
    });

    const found = await eventually(async () => {
      const entry = await find(pid);
      expect(entry).toMatchObject({
        ppid: process.pid,
        name: 'sleep',
        argv: ['sleep', '600'],
        pane: 'pane-1',
      });
      expect(entry?.rssBytes).toBeGreaterThan(4096);
      return entry;
    });

    expect(Math.abs(Date.now() - Number(found?.startedAt))).toBeLessThan(10_000);
  });

  it("sees no mark in an argument, in another variable or in another home's mark", async () => {
    const pids = [
      await startBystander('sh', ['-c', 'read x', `${prefix}pane-1`]),
      await startBystander('sleep', ['600'], markOf(`OLD_${prefix}pane-1`)),
      await startBystander('sleep', ['600'], markOf(`${markPrefix('/another/home')}pane-1`)),
    ];

    for (const pid of pids) expect(await find(pid)).toMatchObject({ pid, pane: undefined });
  });

  it('leaves out zombies', async () => {
    const { openShell, pidOf } = await setUp('pty');
    // sleep never collects the child that it inherits from the shell.
    await openShell('a', 'tail -f /dev/null & exec sleep 600');
    await pidOf('a', 'sleep');
    const child = await pidOf('a', 'tail');

    process.kill(child, 'SIGKILL');

    await eventually(async () => expect(await find(child)).toBeUndefined());
    expect(process.kill(child, 0)).toBe(true);
  });
});

describe('descendantsOf', () => {
  it('lists children before grandchildren', async () => {
    const { openShell, pidOf } = await setUp('pty');
    const { pid } = await openShell('a', '(sleep 600; :) & read x; :');
    const deepest = await pidOf('a', 'sleep');

    const [program, subshell, last, ...others] = await descendantsOf(pid);

    expect([program?.ppid, subshell?.ppid]).toEqual([pid, program?.pid]);
    expect(last).toEqual({ pid: deepest, ppid: subshell?.pid, name: 'sleep' });
    expect(others).toEqual([]);
  });
});
