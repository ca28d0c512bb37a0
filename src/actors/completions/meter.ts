/** Feeds the ledger with what workers report, and with what topic sessions' transcripts hold, a while after the fact. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameworkName } from '../../frameworks/index.js';
import { readLinesFrom } from '../../frameworks/jsonl.js';
import { meters, type UsageRow } from '../../frameworks/metering.js';
import type { UsageWindow } from '../../policies/usage.js';
import type { Session } from '../../store/sessions.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import { panesFolder } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { ADAPTERS } from './adapters.js';
import { afterwards } from './afterwards.js';
import { ledgerOf } from './usage.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'context.*.measured': { topicId: number; usedPercent: number };
  }
}

export function usageMeter(runtime: Runtime): WorkerSpec {
  const { bus, store, home } = runtime;
  const ledger = ledgerOf(runtime);
  // Kept between readings, since a pane's file is empty while it is being rewritten.
  const capacities = new Map<number, number>();
  const published = new Map<FrameworkName, string>();

  const recordWindows = (framework: FrameworkName, reported: UsageWindow[], readAt: number): void => {
    const windows = reported.map((window) => ({ ...window, framework, readAt }));
    for (const window of windows) ledger.recordWindow(window);
    if (windows.length === 0 || published.get(framework) === JSON.stringify(reported)) return;
    published.set(framework, JSON.stringify(reported));
    bus.publish('usage.updated', { framework, windows });
  };

  const readSession = async ({ framework, topicId, transcript, pane }: Session): Promise<void> => {
    const meter = meters[framework];
    let tokens: number | undefined;
    const record = (row: UsageRow | undefined, isOwn = true): void => {
      if (isOwn) tokens = row?.context?.tokens ?? tokens;
      if (isOwn && row?.context?.capacity) capacities.set(topicId, row.context.capacity);
      if (row?.windows) recordWindows(framework, row.windows, row.at);
      if (row?.request)
        ledger.record({ ...row.request, at: row.at, key: `session::${topicId}`, source: framework });
    };
    if (pane) record(await meter.readPane?.(join(panesFolder(home), pane)));
    if (!transcript || !existsSync(transcript)) return;
    for (const path of [transcript, ...((await meter.subagentTranscripts?.(transcript)) ?? [])]) {
      for await (const { lines, end } of readLinesFrom(path, ledger.offsetOf(path))) {
        for (const line of lines) record(meter.readRow(line), path === transcript);
        ledger.recordOffset(path, end);
      }
    }
    const capacity = capacities.get(topicId);
    if (tokens && capacity) {
      const usedPercent = Math.round((100 * tokens) / (meter.usableCapacity?.(capacity, tokens) ?? capacity));
      bus.publish(`context.${topicId}.measured`, { topicId, usedPercent });
    }
  };

  return {
    id: 'usage',
    start(scope) {
      for (const { name, framework } of ADAPTERS) {
        bus.subscribe(
          `provider.${name}.usage-windows`,
          (event) => 'windows' in event && recordWindows(framework, event.windows, Date.now()),
          within(scope),
        );
      }
      const readLater = afterwards(runtime, scope, 'a transcript could not be read', readSession);
      // The session is looked up now, as `/clear` or `/route` may soon move it on to another transcript.
      const note = ({ topicId }: { topicId: number }): void => {
        const session = store.sessions.get(topicId);
        if (session?.transcript) readLater(session.transcript, session);
      };
      bus.subscribe('turn.*.ended', (turn) => setImmediate(scope.guard(note), turn), within(scope));
      bus.subscribe('agent.*.tool_ended', note, within(scope));
      store.sessions.withPanes().forEach(note);
      scope.defer(() => ledger.commit());
    },
  };
}
