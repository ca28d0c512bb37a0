// The floor: the same CLI in a tmux pane of its own, with no coppice around it and only a Stop hook, of the
// fastest kind that the CLI has. A turn is one tmux call, and ends when that hook is heard.
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, watch, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { configFlag } from '../dist/frameworks/codex-cli/flags.js';
import { frameworks } from '../dist/frameworks/index.js';
import { createSpool, hookCommand, SpoolReader } from '../dist/terminal/spool.js';
import { until } from '../tests/support/world.js';

/** `withOurHooks` shows what coppice's prompt and Stop hooks cost the CLI, with no daemon behind them. */
function hooksOf(framework, { url, dir, withOurHooks }) {
  const ours = { type: 'command', command: hookCommand('tell') };
  if (withOurHooks) return { UserPromptSubmit: [{ hooks: [ours] }], Stop: [{ hooks: [ours] }] };
  const fastest =
    framework === 'claude-code'
      ? { type: 'http', url }
      : { type: 'command', command: `exec cat >${dir}/stop` };
  return { Stop: [{ hooks: [fastest] }] };
}

const ARGUMENTS = {
  'claude-code': (hooks) => ['--permission-mode', 'manual', '--settings', JSON.stringify({ hooks })],
  'codex-cli': (hooks) => ['--no-daemon', '--dangerously-bypass-hook-trust', ...configFlag('hooks', hooks)],
};

export async function bareCli(world, framework, { withOurHooks = false } = {}) {
  const stops = new EventEmitter();
  const dir = mkdtempSync(join(world.root, 'bare-'));
  const watcher = watch(dir, (_, file) => file === 'stop' && stops.emit('stop'));
  const hookEnv = createSpool(dir);
  const spool = new SpoolReader(dir);
  const listening = new AbortController();
  spool.watch(() => {
    for (const call of spool.take()) {
      if (call.payload.hook_event_name === 'Stop') stops.emit('stop');
      setImmediate(call.settle);
    }
  }, listening.signal);
  const server = createServer((request, response) => {
    request.resume().on('end', () => response.end('{}') && stops.emit('stop'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const socket = ['-u', '-S', join(dir, 'socket'), '-f', '/dev/null'];
  const env = { ...world.env, ...world.sandbox.frameworkEnv[framework], ...hookEnv };
  const tmux = (...args) => String(execFileSync('tmux', [...socket, ...args], { env }));
  const look = () => {
    const [facts, ...lines] = tmux(
      'display',
      '-p',
      '#{cursor_x} #{cursor_y}',
      ';',
      'capture-pane',
      '-p',
    ).split('\n');
    const [x, y] = facts.split(' ').map(Number);
    return frameworks[framework].readScreen({ lines, cursor: { x, y }, title: '' });
  };
  const hooks = hooksOf(framework, { url, dir, withOurHooks });
  const command = [world.sandbox.frameworkBinaryPaths[framework], ...ARGUMENTS[framework](hooks)];
  tmux('new-session', '-d', '-s', 'keep', 'sleep 9999');

  return {
    async open(...args) {
      tmux(
        'new-session',
        '-d',
        '-s',
        'cli',
        '-x',
        '120',
        '-y',
        '40',
        '-c',
        world.workspace,
        ...command,
        ...args,
      );
      await until(async () => {
        const { state, key } = look();
        if (key) await pause(200).then(() => look().key === key && tmux('send-keys', key));
        return state === 'ready';
      });
    },
    async turn(text) {
      writeFileSync(join(dir, 'text'), text);
      const paste = [
        'load-buffer',
        join(dir, 'text'),
        ';',
        'paste-buffer',
        '-d',
        '-p',
        '-r',
        ';',
        'send-keys',
        'Enter',
      ];
      const stopped = once(stops, 'stop');
      spawn('tmux', [...socket, ...paste], { env, stdio: 'ignore' });
      await stopped;
    },
    exit: () => tmux('kill-session', '-t', 'cli'),
    close() {
      tmux('kill-server');
      watcher.close();
      listening.abort();
      server.close();
    },
  };
}
