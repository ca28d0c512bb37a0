import { ADAPTERS } from '../../actors/completions/adapters.js';
import { Pool } from '../../actors/completions/pool.js';
import { completionService } from '../../actors/completions/service.js';
import { completionSettings } from '../../actors/completions/settings.js';
import { slot } from '../../actors/completions/slot.js';
import { completionRoutes } from '../../bridges/http/routes/completions.js';
import { supervisor } from '../../supervisors/index.js';
import type { Part } from './part.js';

export const providersSettings = completionSettings;

export const providersPart: Part = (runtime) => {
  const pools = ADAPTERS.map((adapter) => new Pool(runtime, adapter, runtime.config.completions.concurrency));
  return {
    providers: [
      ...pools.map((pool) =>
        supervisor({
          id: pool.adapter.name,
          intensity: 5,
          children: Array.from({ length: pool.size }, (_, n) => slot(runtime, pool, `worker-${n + 1}`)),
        }),
      ),
      completionService(runtime, pools, () => {}),
    ],
    routes: completionRoutes(),
  };
};
