/** What the lifeline and its children, the daemon and the rescue process, say over Node's IPC channel. */
import type { LifelineSettings, LifelineVerb } from '../../policies/revival.js';

/** The exit status of a daemon that has found its store damaged. */
export const STORE_SET_ASIDE = 65;

export interface Ready {
  type: 'ready';
  url: string;
  workspace: string;
  /** The default framework's title, and another's name. */
  title: string;
  otherFramework: string | undefined;
}

export type FromChild =
  /** Sent before `daemon.json` is written, and `ready` after: a daemon that anyone can find has served. */
  | { type: 'serving'; settings: LifelineSettings }
  | Ready
  | { type: 'refused'; message: string }
  | { type: 'pong' }
  | { type: 'ask'; id: number; verb: LifelineVerb };

export type FromLifeline = { type: 'ping' } | { type: 'answer'; id: number; text: string };
