/** One canary for each framework. They take turns, and what they find goes to the bus, the log and `GET /canaries`. */
import { fromPromise } from 'xstate';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../../../frameworks/index.js';
import { canaryMachine } from '../../../machines/canary.js';
import { rankAdapters } from '../../../policies/usage.js';
import type { WorkerSpec } from '../../../supervisors/index.js';
import type { Pool } from '../pool.js';
import type { CompletionRuntime } from '../settings.js';
import { stampOf } from '../slot.js';
import { costSnapshot } from '../usage.js';
import type { Finding } from './finding.js';
import { probeSession } from './probe.js';
import { roundTrip } from './round-trip.js';

export interface CanaryReport extends Finding {
  framework: FrameworkName;
  at: number;
}

declare module '../../../bus/index.js' {
  interface Subjects {
    /** The last word is the outcome. */
    'canary.*': CanaryReport;
  }
}

export function canaries(
  runtime: CompletionRuntime,
  pools: Pool[],
): { specs: WorkerSpec[]; reports(): CanaryReport[] } {
  const { bus, log, config, installations } = runtime;
  const latest = new Map<string, CanaryReport>();
  let turn: Promise<unknown> = Promise.resolve();

  const isLoggedIn = async (name: FrameworkName): Promise<boolean> =>
    frameworks[name].isLoggedIn(installations.find(name));

  const prove = async (name: FrameworkName, signal: AbortSignal): Promise<'done' | 'gave-way'> => {
    // A CLI that cannot be used has no detectors to prove, and whatever needs it says so.
    if (signal.aborted || !(await isLoggedIn(name).catch(() => false))) return 'done';
    const report = (finding: Finding): void => {
      if (signal.aborted) return;
      const found = { framework: name, ...finding, at: Date.now() };
      latest.set(`${name} ${found.check} ${found.adapter}`, found);
      bus.publish(`canary.${found.outcome}`, found);
      // The lines after the first are a copy of a screen.
      const logged = { ...found, detail: found.detail?.split('\n', 1)[0] };
      log[found.outcome === 'fail' ? 'warn' : 'info'](logged, 'canary');
    };
    const own = pools.filter((pool) => pool.adapter.framework === name && pool.size > 0);
    const [chosen] = rankAdapters(own, () => costSnapshot(runtime));
    let hasGivenWay = false;
    // No credit is spent on an adapter that callers are not being sent to.
    for (const pool of own.filter((it) => it === chosen || (it.adapter.standing && !it.isDegraded))) {
      const findings = await roundTrip(runtime, pool, signal);
      findings?.forEach(report);
      hasGivenWay ||= !findings;
    }
    if (!hasGivenWay && !signal.aborted) (await probeSession(runtime, name, signal)).forEach(report);
    return hasGivenWay ? 'gave-way' : 'done';
  };

  const canary = (name: FrameworkName): WorkerSpec => ({
    id: `canary-${name}`,
    start(scope) {
      let stamp = '';
      let mine: Promise<unknown> | undefined;
      const inTurn = (signal: AbortSignal): Promise<'done' | 'gave-way'> => {
        stamp = stampOf(runtime, name);
        const proof = turn.then(() => prove(name, signal));
        mine = turn = proof.catch(() => {});
        return proof;
      };
      const machine = canaryMachine.provide({
        actors: { prove: fromPromise(() => inTurn(scope.signal)) },
        guards: { hasCliChanged: () => stamp !== stampOf(runtime, name) },
      });
      scope.run(machine, { input: { intervalMs: config.canaries.intervalMinutes * 60_000 } });
      scope.defer(() => mine);
    },
  });

  return {
    specs: config.canaries.intervalMinutes > 0 ? FRAMEWORK_NAMES.map(canary) : [],
    reports: () => [...latest.values()],
  };
}
