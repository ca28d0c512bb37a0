import { watchHealth } from '../actors/health.js';
import { PaneRegistry } from '../actors/pane/registry.js';
import type { Runtime } from '../actors/runtime.js';
import { Seats } from '../actors/session/seats.js';
import { watchSessions } from '../actors/session/session-list.js';
import { NO_WORKERS } from '../actors/workers.js';
import { Bus } from '../bus/index.js';
import { Installations } from '../frameworks/installations.js';
import type { Store } from '../store/index.js';
import { DAEMON_NODE } from '../store/leases.js';
import { createTerminal } from '../terminal/index.js';
import type { Config } from './config.js';
import { createLog, logEvents } from './log.js';

export async function createRuntime(
  home: string,
  config: Config,
  env: NodeJS.ProcessEnv,
  store: Store,
): Promise<Runtime<Config>> {
  const log = await createLog();
  // Payloads pass by reference and the bridges bound what comes in, so the bus needs no limit of its own.
  const bus = new Bus({
    maxPayload: Number.POSITIVE_INFINITY,
    onError: (err, subject) => log.error({ err, subject }, 'a subscriber failed'),
  });
  logEvents(bus, log);
  return {
    config,
    home,
    bus,
    log,
    store,
    terminal: await createTerminal({ home, kind: config.terminal }),
    installations: new Installations(config, env),
    panes: new PaneRegistry(store),
    workers: NO_WORKERS,
    node: config.nats.url && config.role === 'daemon' ? DAEMON_NODE : undefined,
    seats: new Seats(config.maxSessions),
    takeovers: new Set(),
    sessions: watchSessions(bus),
    health: watchHealth(bus),
  };
}
