/** Asks for a nonce as any caller would, and checks the events that the answer came with. */
import type { ProviderEvent } from '../../../frameworks/worker.js';
import type { Runtime } from '../../runtime.js';
import { complete } from '../complete.js';
import { newNonce, noncePrompt } from '../live.js';
import type { Pool } from '../pool.js';
import { type Finding, findingOf, lacking } from './finding.js';

const EXPECTED: ProviderEvent['type'][] = ['message-delta', 'turn-end'];

/** Undefined if it gave way, as it does whenever it would keep a caller waiting. */
export async function roundTrip(
  runtime: Runtime,
  pool: Pool,
  signal: AbortSignal,
): Promise<Finding[] | undefined> {
  const adapter = pool.adapter.name;
  const { queued, slots } = pool.view();
  if (queued > 0 || slots.every(({ state }) => state === 'busy')) return undefined;

  const yielded = new AbortController();
  // Its own request may be the one that waits, for a worker to start.
  pool.onWaiting = (caller) => caller !== 'canary' && yielded.abort();
  const seen = new Set<string>();
  const listening = runtime.bus.subscribe(`provider.${adapter}.*`, (event) => {
    if (event.type !== 'turn-end' || event.usage) seen.add(event.type);
  });
  try {
    const nonce = newNonce();
    const request = { prompt: noncePrompt(nonce), caller: 'canary', adapter };
    const { text } = await complete(runtime, request, AbortSignal.any([signal, yielded.signal]));
    const absent = EXPECTED.filter((type) => !seen.has(type));
    return [
      { ...lacking('round-trip', text.includes(nonce) ? [] : ['the nonce']), adapter },
      { ...lacking('event-vocabulary', absent), adapter },
    ];
  } catch (error) {
    return yielded.signal.aborted ? undefined : [{ ...findingOf('round-trip', error), adapter }];
  } finally {
    pool.onWaiting = undefined;
    listening.unsubscribe();
  }
}
