import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listMarks } from '../../dist/terminal/processes.js';
import { worldForTest } from '../support/fixtures.js';
import { gate } from '../support/world.js';

function hideTmux(world) {
  const bin = join(world.root, 'bin');
  mkdirSync(bin);
  for (const name of readdirSync('/usr/bin'))
    if (name !== 'tmux') symlinkSync(join('/usr/bin', name), join(bin, name));
  world.env.PATH = bin;
}

test.each([
  ['with no tmux on PATH', { framework: 'claude-code' }, hideTmux],
  ['when the config asks for it', { framework: 'codex-cli', terminal: 'pty' }, () => {}],
])(
  '%s, panes run on node-pty, and a turn survives their dying with the daemon',
  async (_, config, prepare) => {
    const world = await worldForTest(config);
    prepare(world);
    await world.start();
    expect((await world.get('/status')).terminal).toBe('pty');
    expect((await world.say('t', 'first')).reply).toBe('echo: first');

    const release = world.when('second', () => gate());
    const id = await world.post('t', 'second');
    await world.asked('second');
    release();
    world.when('', { text: 'carried on' });
    await world.kill();
    await world.start();

    expect((await world.ended('t', id)).reply).toBe('carried on');
    const { prompt, body } = world.requests.at(-1);
    expect(prompt).toContain('cut off');
    expect(body).toContain('echo: first');
    await world.stop();
    expect((await listMarks(world.home)).filter(({ pane }) => pane)).toEqual([]);
  },
);
