import conversations from './001-conversations.js';

import usage from './002-usage.js';
import telegram from './003-telegram.js';
import routing from './004-routing.js';
import guards from './005-guards.js';
import unattended from './006-unattended.js';
import feedbackAndPeers from './007-feedback-and-peers.js';
import cluster from './008-cluster.js';
import capabilities from './009-capabilities.js';

/** A store's format is the number of these that it has had. Once released, a migration never changes. */
export const MIGRATIONS: string[] = [
  conversations,
  usage,
  telegram,
  routing,
  guards,
  unattended,
  feedbackAndPeers,
  cluster,
  capabilities,
];
