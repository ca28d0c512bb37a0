import { execFileSync } from 'node:child_process';
import { readdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { type AttachCommand, createTerminal } from '../../src/terminal/index.js';
import { isRunning } from '../../src/terminal/processes.js';
import { eventually, PATH, pasted, setUp } from './harness.js';

async function setUpTmux() {
  const harness = await setUp('tmux');
  const { command, cwd } = harness.terminal.attachCommand('any') as AttachCommand;
  const tmux = (...args: string[]) =>
    execFileSync(command, ['-u', '-S', 'tmux.sock', ...args], { cwd, env: {}, encoding: 'utf8' }).trim();

  const attach = (id: string) => {
    const { command, args, cwd } = harness.terminal.attachCommand(id) as AttachCommand;
    const client = spawn(command, args, { cwd, cols: 100, rows: 30, name: 'xterm', env: { PATH } });
    let seen = '';
    client.onData((output) => {
      seen += output;
    });
    const left = new Promise((resolve) => client.onExit(resolve));
    return { type: (keys: string) => client.write(keys), seen: () => seen, left };
  };

  return { ...harness, tmux, attach, folder: cwd, serverPid: () => Number(tmux('display', '-p', '#{pid}')) };
}

describe('the tmux server', () => {
  it('takes no configuration, variable or locale from whoever starts it', async () => {
    const { root, terminal, tmux, openRecorder, open } = await setUpTmux();
    writeFileSync(join(root, '.tmux.conf'), 'set -g base-index 1\nset -g pane-base-index 1\n');
    for (const [name, value] of Object.entries({ HOME: root, CLAUDECODE: '1', LANG: 'C', LC_ALL: 'C' })) {
      vi.stubEnv(name, value);
    }
    onTestFinished(() => void vi.unstubAllEnvs());

    await openRecorder('a', '\x1b]2;héllo 你好 🙂\x07');
    await open('b', { env: { PATH, TOKEN: 'secret' } });

    expect((await terminal.look('a'))?.title).toBe('héllo 你好 🙂');
    expect(tmux('display', '-p', '-t', '=a:', '#{window_index}.#{pane_index}')).toBe('0.0');
    expect(tmux('show-environment', '-g', ';', 'show-environment', '-t', '=b')).toMatch(/^(PWD=.*)?$/);
  });

  it('lives in a session of its own, out of reach of a Ctrl-C or of our death', async () => {
    const { open, serverPid } = await setUpTmux();
    await open('a');
    const pid = serverPid();

    const columns = execFileSync('ps', ['-o', 'pgid=', '-o', 'ppid=', '-p', `${pid}`], { encoding: 'utf8' });
    const [group, parent] = columns.trim().split(/ +/).map(Number);

    expect(group).toBe(pid);
    expect(parent).not.toBe(process.pid);
  });

  it.runIf(process.platform === 'linux')('passes a program no descriptor but its terminal', async () => {
    const { open, pidOf } = await setUpTmux();
    await open('a');
    const descriptors = `/proc/${await pidOf('a', 'sleep')}/fd`;

    await eventually(() =>
      expect(readdirSync(descriptors).map((fd) => readlinkSync(join(descriptors, fd)))).toEqual(
        Array(3).fill(expect.stringMatching(/^\/dev\/pts\//)),
      ),
    );
  });

  it('has its panes adopted by a new terminal, by any path to the home', async () => {
    const { root, home, terminal, openRecorder, openShell, exitOf, marked } = await setUpTmux();
    const running = await openRecorder('running');
    const ended = await openShell('ended', 'echo goodbye; exit 2');
    await terminal.submit('running', 'once', 'turn-1');
    symlinkSync(home, join(root, 'alias'));

    const next = await createTerminal({ home: join(root, 'alias') });

    expect(await exitOf(ended, next)).toEqual({ status: 2, lost: false, lastLines: 'goodbye' });
    expect(await next.list()).toEqual([{ id: 'running', pid: running.pid }]);
    expect((await next.look('running'))?.typed).toBe('turn-1');
    await next.submit('running', 'once', 'turn-1');
    await next.submit('running', 'next', 'turn-2');
    await running.receives(pasted('once') + pasted('next'));
    await next.close('ended');
    expect(await marked('ended')).toEqual([]);
  });

  it('loses its panes when it is killed, and their processes can still be ended', async () => {
    const { terminal, openShell, shows, exitOf, serverPid, pidOf } = await setUpTmux();
    const exit = exitOf(await openShell('a', 'trap "" HUP; echo ready; exec sleep 600'));
    await shows('a', 'ready');
    const survivor = await pidOf('a', 'sleep');

    process.kill(serverPid(), 'SIGKILL');

    expect(await exit).toEqual({ status: undefined, lost: true, lastLines: '' });
    expect(await terminal.list()).toEqual([]);
    expect(await terminal.look('a')).toBeUndefined();
    expect(isRunning(survivor)).toBe(true);
    await terminal.close('a');
    expect(isRunning(survivor)).toBe(false);
  });

  it.each(['SIGKILL', 'SIGTERM'])('is replaced by the opens that follow a %s', async (signal) => {
    const { terminal, open, serverPid } = await setUpTmux();
    await open('first');

    for (const round of [1, 2, 3, 4, 5]) {
      process.kill(serverPid(), signal);
      const panes = await Promise.all(['a', 'b', 'c'].map((name) => open(`${name}-${round}`)));

      expect(await terminal.list()).toEqual(panes.map(({ id, pid }) => ({ id, pid })));
    }
  });

  it('survives pastes that race the death of their panes, and keeps no buffer or file of them', async () => {
    const { terminal, tmux, folder, open, serverPid } = await setUpTmux();
    await open('witness');
    const server = serverPid();
    // Only with this option does tmux keep dead panes, which a paste would crash it on.
    tmux('set', '-g', 'remain-on-exit', 'on');

    for (let round = 0; round < 15; round++) {
      const { id, pid } = await open(`pane-${round}`);
      const pastes = Promise.allSettled(['1', '2', '3'].map((key) => terminal.submit(id, 'text', key)));
      process.kill(pid, 'SIGKILL');
      for (const paste of await pastes) {
        if (paste.status === 'rejected') expect(paste.reason).toMatchObject({ reason: 'gone' });
      }
      await terminal.close(id);
    }

    expect(serverPid()).toBe(server);
    expect(tmux('list-buffers')).toBe('');
    expect(readdirSync(folder).sort()).toEqual(['tmux.conf', 'tmux.sock', 'witness']);
  });

  it('ends with closeAll', async () => {
    const { terminal, open, serverPid } = await setUpTmux();
    await open('a');
    const pid = serverPid();

    await terminal.closeAll();

    expect(isRunning(pid)).toBe(false);
  });
});

describe('a person at a tmux pane', () => {
  it('attaches to that pane alone, can type, and is told how to detach', async () => {
    const { terminal, attach, openRecorder, open } = await setUpTmux();
    const pane = await openRecorder('a');

    const person = attach('a');
    await eventually(() => expect(person.seen()).toContain('Detach: Ctrl-b d'));
    await open('b');

    const [watched, other] = [await terminal.look('a'), await terminal.look('b')];
    expect([watched?.attached, watched?.lines.length]).toEqual([true, 29]);
    expect([other?.attached, other?.lines.length]).toEqual([false, 40]);
    person.type('\x1b');
    await pane.receives('\x1b');
    person.type('\x02d');
    await person.left;
    expect(await terminal.look('a')).toMatchObject({ attached: false });
  });

  it('starts no server by attaching when there is none', async () => {
    const { attach, folder } = await setUpTmux();

    expect(await attach('a').left).toMatchObject({ exitCode: 1 });
    expect(readdirSync(folder)).toEqual([]);
  });

  it('holds back a paste by scrolling, until the scrollback is left', async () => {
    const { terminal, tmux, openRecorder } = await setUpTmux();
    const pane = await openRecorder('a');
    tmux('copy-mode', '-t', '=a:');

    await expect(terminal.submit('a', 'hello', 'k')).rejects.toMatchObject({ reason: 'scrolling' });
    expect(await terminal.look('a')).toMatchObject({ scrolling: true, typed: undefined });
    expect(tmux('list-buffers')).toBe('');

    await terminal.leaveScrollback('a');
    await terminal.submit('a', 'hello', 'k');
    await pane.receives(pasted('hello'));
  });

  it('cannot swallow a key by scrolling', async () => {
    const { terminal, tmux, openRecorder } = await setUpTmux();
    const pane = await openRecorder('a');
    tmux('copy-mode', '-t', '=a:');

    await terminal.press('a', 'Escape');

    await pane.receives('\x1b');
  });
});
