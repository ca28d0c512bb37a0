/** What has been used, for anyone to read. It comes from the ledger, so it is whole again after a restart. */
import type { FrameworkName } from '../../frameworks/index.js';
import type { CostSnapshot } from '../../policies/usage.js';
import { Ledger, type MinuteOfUse, type WindowReading } from '../../store/ledger.js';
import type { Runtime } from '../runtime.js';
import type { CompletionRuntime } from './settings.js';

export interface Usage {
  windows: WindowReading[];
  credit: CostSnapshot;
  /** The last hour, oldest first. A minute with no request is left out. */
  series: MinuteOfUse[];
}

declare module '../../bus/index.js' {
  interface Subjects {
    'usage.updated': { framework: FrameworkName; windows: WindowReading[] };
  }
}

const ledgers = new WeakMap<object, Ledger>();

export function ledgerOf({ store, log }: Runtime): Ledger {
  const ledger =
    ledgers.get(store) ?? new Ledger(store.db, (err) => log.error({ err }, 'the ledger lost rows'));
  ledgers.set(store, ledger);
  return ledger;
}

/** The windows that have not reset since they were read. */
export function usageWindows(runtime: Runtime, framework?: FrameworkName): WindowReading[] {
  const windows = ledgerOf(runtime).windows(Date.now());
  return windows.filter((window) => !framework || window.framework === framework);
}

export function costSnapshot(runtime: Runtime): CostSnapshot {
  const totalUsd = (runtime as CompletionRuntime).config.completions.sdkCreditUsd;
  if (totalUsd === undefined) return null;
  return { totalUsd, remainingUsd: Math.max(0, totalUsd - ledgerOf(runtime).spentInMonthOf(Date.now())) };
}

export const readUsage = (runtime: Runtime): Usage => ({
  windows: usageWindows(runtime),
  credit: costSnapshot(runtime),
  series: ledgerOf(runtime).minutesSince(Date.now() - 3_600_000),
});
