/** One daemon on one home: takes the lock, opens the store, runs the tree, and undoes it all in reverse. */
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { watchHealth } from '../actors/health.js';
import type { Runtime } from '../actors/runtime.js';
import { Seats } from '../actors/session/seats.js';
import { watchSessions } from '../actors/session/session-list.js';
import { reportSupervision } from '../actors/supervision.js';
import { Bus } from '../bus/index.js';
import { Installations } from '../frameworks/installations.js';
import { Refusal } from '../policies/refusal.js';
import { openDatabase } from '../store/database.js';
import { Store } from '../store/index.js';
import { Secrets } from '../store/secrets.js';
import { startSupervisor } from '../supervisors/index.js';
import { createTerminal } from '../terminal/index.js';
import { type Config, loadConfig } from './config.js';
import { addressFile, writeAddress } from './home.js';
import { lockHome } from './lock.js';
import { createLog, logEvents } from './log.js';
import { rootTree } from './tree.js';

export interface Daemon {
  url: string;
  config: Config;
  /** Leaves panes running for the next start, unless `all` is set. */
  stop(options?: { all: boolean }): void;
  /** Rejects if the root supervisor gave up. */
  stopped: Promise<void>;
}

/** `env` is what agents may inherit from. */
export async function startDaemon(home: string, env: NodeJS.ProcessEnv = process.env): Promise<Daemon> {
  const config = loadConfig(home, process.cwd(), env);
  mkdirSync(home, { recursive: true });
  chmodSync(home, 0o700);
  const unlock = lockHome(home);
  rmSync(addressFile(home), { force: true });

  const runtime = await createRuntime(home, config, env);
  const { bus, store, log, terminal } = runtime;
  const token = new Secrets(store.db).ensure('http');
  let url = '';
  const tree = rootTree(runtime, { token, onListening: (listening) => (url = listening) });
  const root = await startSupervisor(tree, { onEvent: reportSupervision(runtime) }).catch((error: Error) => {
    throw refusalBehind(error) ?? error;
  });
  writeAddress(home, { url, token, pid: process.pid });
  log.info({ url, workspace: config.workspace }, 'coppice is ready');

  let request: { all: boolean } | undefined;
  const stop = (options = { all: false }): void => {
    request ??= options;
    void root.stop();
  };
  bus.subscribe('daemon.stop', stop);

  const stopped = root.exited.then(async () => {
    // Panes without tmux cannot outlive us, but what their agents started could.
    if (request?.all || terminal.kind === 'pty') await terminal.closeAll();
    bus.close();
    store.db.close();
    rmSync(addressFile(home), { force: true });
    unlock();
    if (!request) throw new Error('The root supervisor gave up after too many crashes. See the log.');
  });
  return { url, config, stop, stopped };
}

/** Ends the agents that an earlier daemon left running. */
export async function endAgents(home: string): Promise<void> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const unlock = lockHome(home);
  await (await createTerminal({ home })).closeAll();
  unlock();
}

async function createRuntime(home: string, config: Config, env: NodeJS.ProcessEnv): Promise<Runtime<Config>> {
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
    store: new Store(openDatabase(join(home, 'coppice.db'))),
    terminal: await createTerminal({ home, kind: config.terminal }),
    installations: new Installations(config, env),
    seats: new Seats(config.maxSessions),
    sessions: watchSessions(bus),
    health: watchHealth(bus),
  };
}

function refusalBehind(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  return error instanceof Error ? refusalBehind(error.cause) : undefined;
}
