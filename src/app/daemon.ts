/** One daemon on one home: takes the lock, opens the store, runs the tree, and undoes it all in reverse. */
import { rmSync } from 'node:fs';
import { parkedWhileFull } from '../actors/operations/store-watch.js';
import { reportSupervision } from '../actors/supervision.js';
import { Refusal } from '../policies/refusal.js';
import { setAside, setAsideUnlessJson } from '../store/damage.js';
import { openDatabase, storeFile } from '../store/database.js';
import { Store } from '../store/index.js';
import { Secrets } from '../store/secrets.js';
import { startSupervisor } from '../supervisors/index.js';
import { createTerminal } from '../terminal/index.js';
import { type Config, loadConfig } from './config.js';
import { addressFile, writeWhole } from './home.js';
import { tellLifeline } from './lifeline/client.js';
import { crashFile } from './lifeline/crash-log.js';
import { STORE_SET_ASIDE } from './lifeline/protocol.js';
import { lockHome } from './lock.js';
import { createRuntime } from './runtime.js';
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
  const unlock = lockHome(home);
  for (const file of [addressFile(home), crashFile(home)]) setAsideUnlessJson(file);
  rmSync(addressFile(home), { force: true });

  const db = openDatabase(storeFile(home));
  // Nothing more may be written to a damaged store, or acknowledged from it. The lifeline starts us on a fresh one.
  db.faults.on('damage', () => {
    setAside(db.name);
    process.exit(STORE_SET_ASIDE);
  });
  const runtime = await createRuntime(home, config, env, new Store(db));
  const { bus, log, terminal } = runtime;
  const token = new Secrets(db).ensure('http');
  let url = '';
  const tree = parkedWhileFull(
    rootTree(runtime, { token, onListening: (listening) => (url = listening) }),
    db,
  );
  const root = await startSupervisor(tree, { onEvent: reportSupervision(runtime) }).catch((error: Error) => {
    throw refusalBehind(error) ?? error;
  });
  void tellLifeline({ type: 'serving', settings: config.lifeline });
  writeWhole(addressFile(home), { url, token, pid: process.pid });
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
    db.close();
    rmSync(addressFile(home), { force: true });
    unlock();
    if (!request)
      throw new Refusal('gave_up', 'The root supervisor gave up after too many crashes. See the log.');
  });
  return { url, config, stop, stopped };
}

/** Ends the agents that an earlier daemon left running. */
export async function endAgents(home: string): Promise<void> {
  const unlock = lockHome(home);
  await (await createTerminal({ home })).closeAll();
  unlock();
}

function refusalBehind(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  return error instanceof Error ? refusalBehind(error.cause) : undefined;
}
