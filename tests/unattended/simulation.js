// The real sentinels, run keeper and scheduler under a real supervisor, bus and store, on a simulated clock.
// The test plays the session, the screen, the process table and the judging model.
import { readFileSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { watchHealth } from '../../src/actors/health.js';
import { watchSessions } from '../../src/actors/session/session-list.js';
import { sessionSettings } from '../../src/actors/session/settings.js';
import { unattendedSettings } from '../../src/app/parts/unattended.js';
import { Bus } from '../../src/bus/index.js';
import { openDatabase } from '../../src/store/database.js';
import { Store } from '../../src/store/index.js';
import { startSupervisor, supervisor } from '../../src/supervisors/index.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** A real screen, with the cursor in its input box if it has one. */
export function capture(framework, name) {
  const lines = readFileSync(new URL(`../captures/${framework}/${name}.txt`, import.meta.url), 'utf8').split(
    '\n',
  );
  const box = lines.findLastIndex((line, row) => /^[❯›]/.test(line) && lines[row - 1]?.startsWith('─'));
  return { lines, cursor: { x: 2, y: box }, title: '' };
}

/** `children` gives the child specs, at each start. `judge` answers completions; without one they fail. */
export function simulate(settings, children) {
  vi.useFakeTimers({ now: new Date('2030-03-30T00:00:30Z') });
  const bus = new Bus();
  const store = new Store(openDatabase(':memory:'));
  const config = {
    ...sessionSettings.parse({ workspace: '/nowhere', files: '/nowhere', framework: 'claude-code' }),
    ...unattendedSettings.parse(settings),
  };
  const runtime = {
    ...{ bus, store, config, home: '/nowhere', takeovers: new Set() },
    log: { info() {}, warn() {} },
    terminal: { look: async () => world.screen() },
    sessions: watchSessions(bus),
    health: watchHealth(bus),
  };
  let root;
  const world = {
    runtime,
    /** The judges' requests, and every event. */
    asked: [],
    events: [],
    heard: (pattern) => world.events.filter(({ subject }) => pattern.test(subject)),
    said: (topic) =>
      store.messages
        .page(store.topics.ensure(topic).id, 0, 1000)
        .filter(({ kind }) => kind === 'notice')
        .map(({ reply }) => reply),
    async start() {
      root = await startSupervisor(supervisor({ id: 'root', intensity: 0, children: children(runtime) }));
      await pass();
      return world;
    },
    stop: () => root.stop(),
  };
  bus.tap('>', (payload, { subject }) => world.events.push({ ...payload, subject, at: Date.now() }));
  bus.serve('completion.run', async (request) => {
    world.asked.push(request);
    return { text: JSON.stringify(await world.judge(request)) };
  });
  onTestFinished(async () => {
    await world.stop();
    vi.useRealTimers();
    vi.restoreAllMocks();
  });
  return world;
}
