import type { Logger } from 'pino';
import type { Bus } from '../bus/index.js';
import type { Installations } from '../frameworks/installations.js';
import type { Store } from '../store/index.js';
import type { Terminal } from '../terminal/index.js';
import type { Health } from './health.js';
import type { PaneRegistry } from './pane/registry.js';
import type { Seats } from './session/seats.js';
import type { SessionList } from './session/session-list.js';
import type { SessionSettings } from './session/settings.js';

import type { Workers } from './workers.js';

/** What the daemon hands to its actors. All of it outlives any one of them. */
export interface Runtime<Settings = unknown> {
  /** A feature declares the keys that it reads beside its own code. */
  config: SessionSettings & Settings;
  /** The real path of coppice's home. */
  home: string;
  bus: Bus;
  store: Store;
  log: Logger;
  terminal: Terminal;
  installations: Installations;
  panes: PaneRegistry;
  seats: Seats;
  /** The topics whose keyboard a person holds. Their sessions type nothing. */
  takeovers: Set<number>;
  sessions: SessionList;
  health: Health;
  workers: Workers;
  /** The name under which this node's own sessions are listed, in a cluster. */
  node?: string;
}
