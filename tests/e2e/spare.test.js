import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { descendantsOf } from '../../dist/terminal/processes.js';
import { worldForTest } from '../support/fixtures.js';
import { FRAMEWORKS } from '../support/world.js';

test.each(FRAMEWORKS)(
  'a new %s topic gets the spare session, unless that has gone stale',
  async (framework) => {
    const world = await (await worldForTest({ framework, pool: { size: 1 } })).start();
    const spares = async () => (await world.terminal.list()).filter(({ id }) => id.startsWith('spare'));
    const readySpare = async () => {
      await world.actor('spare-session', 'ready');
      const pids = await Promise.all((await spares()).map(({ pid }) => descendantsOf(pid)));
      return pids.flat().map(({ pid }) => pid);
    };

    const booted = await readySpare();
    expect((await world.say('first', 'hello')).reply).toBe('echo: hello');
    const { pid } = await world.session('first', 'idle');
    expect(booted).toContain(pid);

    await readySpare();
    for (const name of ['CLAUDE.md', 'AGENTS.md'])
      writeFileSync(join(world.workspace, name), 'Mind the hazel.');
    await world.say('second', 'hello again');
    expect(world.requests.at(-1).body).toContain('Mind the hazel.');

    await readySpare();
    await world.kill();
    await world.start();
    await readySpare();
    expect(await spares()).toHaveLength(2);
    expect((await world.session('first', 'idle')).pid).toBe(pid);
    await world.stop();
    expect(await spares()).toHaveLength(1);
  },
);
