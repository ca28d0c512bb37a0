import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createTerminal } from '../../src/terminal/index.js';
import { descendantsOf, isRunning, listProcesses } from '../../src/terminal/processes.js';
import { AWKWARD_NAME, eventually, PATH, pasted, setUp, startBystander } from './harness.js';

const LOST = { status: undefined, lost: true, lastLines: '' };

/** With the backstop poll stopped, only an event can report an exit. */
function stopThePoll() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(['tmux', 'pty'] as const)('a %s terminal', (kind) => {
  describe('opening a pane', () => {
    it('gives the program exactly its arguments, folder and environment, on a 120x40 terminal', async () => {
      vi.stubEnv('CLAUDECODE', '1');
      onTestFinished(() => void vi.unstubAllEnvs());
      const { home, open, exitOf } = await setUp(kind);
      const cwd = join(home, AWKWARD_NAME);
      mkdirSync(cwd);
      const args = [AWKWARD_NAME, '', ';', '-x', 'two\nlines', '\\', '`id`', 'x'.repeat(40_000)];
      const env = { QUOTED: AWKWARD_NAME, LINES_OF_TEXT: 'a\n\nb\n', EMPTY: '', status: 'kept' };
      const report = `fs.writeFileSync('report', JSON.stringify({
        args: process.argv.slice(1), env: process.env, size: process.stdout.getWindowSize() }))`;

      await exitOf(await open('a', { command: process.execPath, args: ['-e', report, ...args], cwd, env }));

      const seen = JSON.parse(readFileSync(join(cwd, 'report'), 'utf8'));
      expect(seen).toMatchObject({ args, size: [120, 40] });
      // Where sh is bash, it adds the first two; macOS adds the third.
      const { _, SHLVL, __CF_USER_TEXT_ENCODING, ...variables } = seen.env;
      expect(variables).toEqual({
        ...env,
        TERM: expect.stringMatching(/-256color$/),
        COPPICE_PANE_MARK: expect.stringMatching(/^[0-9a-f]+:a$/),
      });
    });

    it('leaves no value of the environment in any command line or file', async () => {
      const { home, open, pidOf } = await setUp(kind);
      const { dir } = await open('a', { env: { PATH, TOKEN: 'not-for-ps' } });
      await pidOf('a', 'sleep');

      expect((await listProcesses(home)).flatMap(({ argv }) => argv).join(' ')).not.toContain('not-for-ps');
      expect(readdirSync(dir)).toEqual(['tether']);
    });

    it('refuses a spec that cannot run, and says why', async () => {
      const { terminal, open, spec } = await setUp(kind);

      await expect(open('a', { cwd: '/no/such/folder' })).rejects.toThrow('/no/such/folder does not exist');
      await expect(open('a', { dir: '/no/such/dir' })).rejects.toThrow('/no/such/dir does not exist');
      await expect(open('a', { env: { 'A B': '1' } })).rejects.toThrow('"A B" is not a valid variable name');
      await expect(open('a', { args: ['a\0b'] })).rejects.toThrow('NUL');
      await expect(terminal.open({ ...spec('a'), id: 'a.b' })).rejects.toThrow('A pane id is made of');
      expect(await terminal.list()).toEqual([]);
    });

    it('refuses an id that is in use, and leaves its pane alone', async () => {
      const { terminal, open } = await setUp(kind);
      const { pid } = await open('a');

      await expect(open('a')).rejects.toThrow('already open');
      expect(await terminal.list()).toEqual([{ id: 'a', pid }]);
    });

    it('opens many panes at once', async () => {
      const { terminal, open } = await setUp(kind);

      const panes = await Promise.all([...'0123456789'].map((id) => open(id)));

      expect(await terminal.list()).toEqual(panes.map(({ id, pid }) => ({ id, pid })));
    });

    it('runs the program as the only child of the launcher', async () => {
      const { open, pidOf } = await setUp(kind);
      const launcher = await open('a');
      const pid = await pidOf('a', 'sleep');

      expect(await descendantsOf(launcher.pid)).toEqual([{ pid, ppid: launcher.pid, name: 'sleep' }]);
    });
  });

  describe('looking', () => {
    it('shows the rows, the cursor and the title', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      await openRecorder('a', '\x1b]2;✳ a  title\x07\x1b[31mhéllo 你好 🙂\x1b[0m  \n\n  ');

      expect(await terminal.look('a')).toEqual({
        lines: ['héllo 你好 🙂', '', '  ready', ...Array(37).fill('')],
        cursor: { x: 7, y: 2 },
        isRowDim: terminal.kind === 'tmux' ? false : undefined,
        title: '✳ a  title',
        attached: false,
        scrolling: false,
        typed: undefined,
      });
    });

    it('answers a query for the cursor position', async () => {
      const { openRecorder } = await setUp(kind);
      const pane = await openRecorder('a', 'ab\x1b[6n');

      await pane.receives('\x1b[1;3R');
    });

    it('keeps answering while the program floods the screen', async () => {
      const { terminal, open, shows, marked } = await setUp(kind);
      await open('a', { command: 'yes', args: ['flood'] });

      await shows('a', 'flood\n'.repeat(30));
      await terminal.close('a');
      expect(await marked()).toEqual([]);
    });

    it('never takes one id for a longer one', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const longer = await openRecorder('t-10');

      expect(await terminal.look('t-1')).toBeUndefined();
      await expect(terminal.submit('t-1', 'stray', 'k')).rejects.toMatchObject({ reason: 'gone' });
      await terminal.press('t-1', 'Enter');
      await terminal.close('t-1');

      await terminal.submit('t-10', 'mine', 'k');
      await longer.receives(pasted('mine'));
    });
  });

  describe('typing', () => {
    it('pastes text byte for byte, then presses Enter', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const pane = await openRecorder('a');
      const texts = [
        'let a = 1;',
        '- item',
        'héllo 你好 🙂',
        'a\tb\r\nc\n',
        AWKWARD_NAME,
        'x'.repeat(40_000),
      ];

      for (const text of texts) await terminal.submit('a', text, text.slice(0, 10));
      await terminal.submit('a', '', 'empty');

      await pane.receives(`${texts.map(pasted).join('')}\r`);
    });

    it('pastes several MiB', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const pane = await openRecorder('a');
      const text = Array.from({ length: 200_000 }, (_, line) => `línea ${line} 🙂\n`).join('');

      await terminal.submit('a', text, 'k');

      // Reading it all on each look would starve the pty, which this same process feeds.
      await expect.poll(pane.inputBytes).toBe(Buffer.byteLength(pasted(text)));
      // Not `toBe`, whose diff would take minutes.
      expect(pane.input() === pasted(text)).toBe(true);
    });

    it('types each key once, however the calls overlap, and shows the last key', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const pane = await openRecorder('a');

      await Promise.all([1, 2, 3, 4].map(() => terminal.submit('a', 'one', '0')));
      await terminal.submit('a', 'two', AWKWARD_NAME);
      await terminal.submit('a', 'one', '0');
      await terminal.press('a', 'Escape');

      await pane.receives(`${pasted('one')}${pasted('two')}\x1b`);
      expect((await terminal.look('a'))?.typed).toBe(AWKWARD_NAME);
    });

    it('refuses text that would end the paste early', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const pane = await openRecorder('a');

      await expect(terminal.submit('a', 'x\x1b[201~\r', 'k')).rejects.toMatchObject({
        reason: 'unsafe-text',
      });
      await terminal.submit('a', 'safe', 'k');

      await pane.receives(pasted('safe'));
    });

    it('presses keys', async () => {
      const { terminal, openRecorder } = await setUp(kind);
      const pane = await openRecorder('a');

      for (const key of ['Up', 'Down', 'Enter', 'C-c', 'Escape'] as const) await terminal.press('a', key);

      await pane.receives('\x1b[A\x1b[B\r\x03\x1b');
    });

    it('lets a program that handles Ctrl-C carry on', async () => {
      const { terminal, openShell, shows, exitOf } = await setUp(kind);
      const pane = await openShell(
        'a',
        'trap "echo caught" INT; echo ready; until read x; do :; done; exit 4',
      );
      await shows('a', 'ready');

      await terminal.press('a', 'C-c');
      await shows('a', 'caught');
      await terminal.press('a', 'Enter');

      expect(await exitOf(pane)).toMatchObject({ status: 4, lost: false });
    });
  });

  describe('the end of a program', () => {
    it('comes as an event, with the status and the very last lines', async () => {
      const { terminal, openShell, exitOf } = await setUp(kind);
      stopThePoll();
      const long = 'x'.repeat(300);
      const exit = exitOf(await openShell('a', `read x; seq 5000; printf ${long} >&2; exit 3`));

      await terminal.press('a', 'Enter');

      const numbers = Array.from({ length: 39 }, (_, index) => 4962 + index);
      expect(await exit).toEqual({ status: 3, lost: false, lastLines: [...numbers, long].join('\n') });
    });

    it('is 128 plus the signal for a killed program', async () => {
      const { terminal, open, openShell, exitOf, pidOf } = await setUp(kind);
      const killed = exitOf(await openShell('killed', 'echo working; exec sleep 600'));
      const interrupted = exitOf(await open('interrupted'));

      process.kill(await pidOf('killed', 'sleep'), 'SIGKILL');
      await pidOf('interrupted', 'sleep');
      await terminal.press('interrupted', 'C-c');

      expect(await killed).toEqual({ status: 137, lost: false, lastLines: 'working' });
      expect(await interrupted).toMatchObject({ status: 130, lost: false });
    });

    it('is 127 for a missing program, which the last lines name', async () => {
      const { open, exitOf } = await setUp(kind);

      expect(
        await exitOf(await open('a', { command: 'no-such-program', env: { PATH: '/usr/bin:/bin' } })),
      ).toEqual({
        status: 127,
        lost: false,
        lastLines: expect.stringContaining('no-such-program'),
      });
    });

    it('is reported to a watcher that comes later, and leaves nothing to see or type into', async () => {
      const { terminal, openShell, exitOf } = await setUp(kind);
      const pane = await openShell('a', String.raw`printf 'bye\033Punfinished'`);
      await exitOf(pane);

      expect(await exitOf(pane)).toEqual({ status: 0, lost: false, lastLines: 'bye' });
      expect(await terminal.list()).toEqual([]);
      expect(await terminal.look('a')).toBeUndefined();
      await expect(terminal.submit('a', 'hello', 'k')).rejects.toMatchObject({ reason: 'gone' });
    });

    it('hands unread input to no shell', async () => {
      const { home, terminal, open, exitOf, pidOf, marked } = await setUp(kind);
      const exit = exitOf(await open('a'));
      const program = await pidOf('a', 'sleep');

      await terminal.submit('a', 'touch ran', 'k');
      process.kill(program, 'SIGKILL');
      await exit;

      await eventually(async () => expect(await marked()).toMatchObject([{ name: 'sleep' }]));
      expect(existsSync(join(home, 'ran'))).toBe(false);
    });

    it('is lost, by an event, when the launcher is killed or the pane is closed', async () => {
      const { terminal, open, exitOf } = await setUp(kind);
      stopThePoll();
      const killed = await open('killed');
      const exits = [exitOf(killed), exitOf(await open('closed'))];

      process.kill(killed.pid, 'SIGKILL');
      await terminal.close('closed');

      expect(await Promise.all(exits)).toEqual([LOST, LOST]);
    });

    it('is lost when the pid has passed to another process', async () => {
      const { terminal, open, exitOf } = await setUp(kind);
      const pane = await open('a');
      await terminal.close('a');

      expect(await exitOf({ ...pane, pid: process.pid })).toEqual(LOST);
    });

    it('is found by one shared poll when no event comes', async () => {
      const { open, exitOf } = await setUp(kind);
      stopThePoll();
      const panes = [await open('a'), await open('b')];
      const exits = panes.map((pane) => exitOf(pane));
      expect(vi.getTimerCount()).toBe(1);

      for (const { dir } of panes) rmSync(join(dir, 'tether'));
      vi.advanceTimersByTime(2_000);

      expect(await Promise.all(exits)).toEqual([LOST, LOST]);
      expect(vi.getTimerCount()).toBe(0);
    });

    it('is reported once, and not at all after an abort', async () => {
      const { terminal, openShell, exitOf } = await setUp(kind);
      const pane = await openShell('a', 'read x');
      const [kept, dropped, abort] = [vi.fn(), vi.fn(), new AbortController()];
      terminal.watchExit(pane, kept, new AbortController().signal);
      terminal.watchExit(pane, dropped, abort.signal);

      abort.abort();
      await terminal.press('a', 'Enter');
      await eventually(() => expect(kept).toHaveBeenCalled());
      await terminal.close('a');
      await exitOf(pane);

      expect(kept).toHaveBeenCalledOnce();
      expect(dropped).not.toHaveBeenCalled();
    });
  });

  describe('closing', () => {
    const STUBBORN = `
      const stay = ['-c', 'trap "" HUP TERM; echo; exec sleep 600'];
      const children = [{}, { detached: true }, { detached: true, env: { PATH: process.env.PATH } }]
        .map((options) => child_process.spawn('sh', stay, options));
      Promise.all(children.map((child) => events.once(child.stdout, 'data'))).then(() => console.log('ready'));`;

    it('ends children that ignore signals, leave the session or drop the mark', async () => {
      const { terminal, open, shows } = await setUp(kind);
      const { pid } = await open('a', { command: process.execPath, args: ['-e', STUBBORN] });
      await shows('a', 'ready');
      const family = [pid, ...(await descendantsOf(pid)).map((each) => each.pid)];
      expect(family).toHaveLength(5);

      await terminal.close('a');

      expect(family.filter(isRunning)).toEqual([]);
      await terminal.close('a');
    });

    it('ends what a dead program left behind, even while it forks', async () => {
      const { terminal, openShell, exitOf, marked } = await setUp(kind);
      await exitOf(await openShell('a', 'trap "" HUP TERM; for i in $(seq 200); do sleep 600 & done & exit'));

      await terminal.close('a');

      expect(await marked()).toEqual([]);
    });

    it('gives a running program time to save its state', async () => {
      const { home, terminal, openShell, shows } = await setUp(kind);
      const save = 'trap "" HUP TERM; sh -c : ; : >saved; exit';
      await openShell('a', `trap '${save}' HUP TERM; echo ready; while :; do read x; done`);
      await shows('a', 'ready');

      await terminal.close('a');

      expect(existsSync(join(home, 'saved'))).toBe(true);
    });

    it('spares a same-named bystander, other panes, and the same id in another home', async () => {
      const [ours, theirs] = [await setUp(kind), await setUp(kind)];
      const bystander = await startBystander('sleep', ['600']);
      await Promise.all([ours.open('a'), ours.open('a-2'), theirs.open('a')]);
      const [closed, sibling] = [await ours.pidOf('a', 'sleep'), await ours.pidOf('a-2', 'sleep')];
      const foreign = await theirs.pidOf('a', 'sleep');
      const everyone = [closed, sibling, foreign, bystander];

      await ours.terminal.close('a');
      expect(everyone.filter(isRunning)).toEqual([sibling, foreign, bystander]);

      await ours.terminal.closeAll();
      expect(everyone.filter(isRunning)).toEqual([foreign, bystander]);
    });

    it('ends the processes of a pane that another instance opened', async () => {
      const { home, open, marked } = await setUp(kind);
      await open('a');

      await (await createTerminal({ home, kind })).close('a');

      expect(await marked()).toEqual([]);
    });

    it('can open panes again after closing them all', async () => {
      const { terminal, open } = await setUp(kind);
      await open('a');

      await terminal.closeAll();
      const { pid } = await open('b');

      expect(await terminal.list()).toEqual([{ id: 'b', pid }]);
    });
  });
});

describe('choosing a back end', () => {
  it('takes tmux when it is on PATH, and node-pty when it is not', async () => {
    const { home } = await setUp('tmux');
    expect((await createTerminal({ home })).kind).toBe('tmux');

    vi.stubEnv('PATH', home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const fallback = await createTerminal({ home });

    expect(fallback.kind).toBe('pty');
    expect(fallback.attachCommand('a')).toBeUndefined();
    await expect(createTerminal({ home, kind: 'tmux' })).rejects.toThrow('tmux is not on PATH');
  });
});
