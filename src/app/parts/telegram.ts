import { z } from 'zod';
import { HomeFiles } from '../../bridges/telegram/home-files.js';
import { linkSystemTopic } from '../../bridges/telegram/places.js';
import { telegramRoutes } from '../../bridges/telegram/routes.js';
import { telegramOptions, withToken } from '../../bridges/telegram/settings.js';
import { TelegramStore } from '../../store/telegram.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import type { Part } from './part.js';

export const telegramSettings = z.object({ telegram: telegramOptions.prefault({}) });

export const telegramPart: Part = (runtime) => {
  // A worker that shares its daemon's token would take the daemon's updates.
  if (runtime.config.role === 'worker') return {};
  const options = withToken(runtime.config.telegram);
  if (!options) return { routes: telegramRoutes(undefined) };

  const files = new HomeFiles(runtime.home, options.token);
  const given = { runtime, options, files, tables: new TelegramStore(runtime.store.db) };
  // Bridges start last, and what is announced before then must reach the owner too.
  linkSystemTopic(given);
  const bridge: WorkerSpec = {
    id: 'telegram',
    start: async (scope) => (await import('../../bridges/telegram/index.js')).startBridge(scope, given),
  };
  return { routes: telegramRoutes(files), bridges: [bridge] };
};
