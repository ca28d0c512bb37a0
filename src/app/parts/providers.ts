import { ADAPTERS, type Adapter } from '../../actors/completions/adapters.js';
import { burnWatch } from '../../actors/completions/burn.js';
import { canaries } from '../../actors/completions/canaries/index.js';
import { PROBE_PANE } from '../../actors/completions/canaries/probe.js';
import { loadSignatures } from '../../actors/completions/canaries/signatures.js';
import { reportAudits } from '../../actors/completions/credentials.js';
import { paneSweeper } from '../../actors/completions/hooked-pane.js';
import { usageMeter } from '../../actors/completions/meter.js';
import { Pool } from '../../actors/completions/pool.js';
import { SLOT_PANE } from '../../actors/completions/repl-worker.js';
import { completionService } from '../../actors/completions/service.js';
import { completionSettings } from '../../actors/completions/settings.js';
import { slot } from '../../actors/completions/slot.js';
import { summariser } from '../../actors/completions/summaries.js';
import { completionRoutes } from '../../bridges/http/routes/completions.js';
import { supervisor } from '../../supervisors/index.js';
import type { Part } from './part.js';

export const providersSettings = completionSettings;

export const providersPart: Part = (runtime) => {
  const { config, installations } = runtime;
  installations.onAudit = reportAudits(runtime);
  loadSignatures(runtime.home);

  const sizeOf = ({ standing, framework }: Adapter): number => {
    if (!standing) return config.completions.concurrency;
    return framework === config.framework || installations.isInstalled(framework) ? config.pool.size : 0;
  };
  const pools = ADAPTERS.map((adapter) => new Pool(runtime, adapter, sizeOf(adapter)));
  const poolTree = (pool: Pool) => {
    const [id, kind] = pool.adapter.standing ? ['pool', 'slot'] : [pool.adapter.name, 'worker'];
    const children = Array.from({ length: pool.size }, (_, n) => slot(runtime, pool, `${kind}-${n + 1}`));
    return supervisor({ id, intensity: 5 + pool.size, children });
  };
  const burn = burnWatch(runtime);
  const canary = canaries(runtime, pools);

  return {
    providers: [
      paneSweeper(runtime, [SLOT_PANE, PROBE_PANE]),
      usageMeter(runtime),
      ...pools.filter(({ size }) => size > 0).map(poolTree),
      completionService(runtime, pools, burn.admit),
      summariser(runtime),
      ...canary.specs,
    ],
    sentinels: [burn.detector],
    routes: completionRoutes(pools, canary.reports),
  };
};
