/**
 * Completions across nodes. A queue group picks the node, which is then asked directly: a prompt may come in
 * several parts, and its caller must be able to cancel it.
 */
import { randomUUID } from 'node:crypto';
import {
  type Completion,
  type CompletionRequest,
  complete,
  DEFAULT_TIMEOUT_MS,
} from '../../actors/completions/complete.js';
import type { FrameworkName } from '../../frameworks/index.js';
import { Refusal } from '../../policies/refusal.js';
import { DAEMON_NODE } from '../../store/leases.js';
import { abilitiesOf } from './abilities.js';
import type { NatsRuntime } from './link.js';
import type { Wire } from './wire.js';

/** Returns the way to leave the queue groups. */
export function volunteer(runtime: NatsRuntime, wire: Wire, node: string): () => void {
  const exits = abilitiesOf(runtime).frameworks.map((framework) =>
    wire.serve(`${wire.names.workers}.completion.${framework}`, () => node, 'nodes'),
  );
  return () => {
    for (const leave of exits.splice(0)) leave();
  };
}

/** Returns how many are in hand at any time. */
export function serveCompletions(
  runtime: NatsRuntime,
  wire: Wire,
  node: string,
  onDone: () => void,
): () => number {
  const ours = `${wire.names.workers}.node.${node}`;
  const running = new Map<string, AbortController>();
  wire.serve<{ id: string; request: CompletionRequest }>(`${ours}.complete`, ({ id, request }) => {
    const caller = new AbortController();
    running.set(id, caller);
    return complete(runtime, request, caller.signal).finally(() => {
      running.delete(id);
      setImmediate(onDone);
    });
  });
  wire.serve<string>(`${ours}.cancel`, (id) =>
    running.get(id)?.abort(new Refusal('aborted', 'The caller has gone.')),
  );
  return () => running.size;
}

/** Undefined if it falls to the daemon itself. */
export async function completeOnWorker(
  { config }: NatsRuntime,
  wire: Wire | undefined,
  request: CompletionRequest & { framework: FrameworkName },
  signal: AbortSignal,
): Promise<Completion | undefined> {
  const node = await wire
    ?.request<string>(`${wire.names.workers}.completion.${request.framework}`, {})
    .catch(() => undefined);
  if (node === DAEMON_NODE || (!node && config.maxSessions > 0)) return undefined;
  if (!node || !wire)
    throw new Refusal('unavailable', `No worker is there to run ${request.framework}.`, 503);

  signal.throwIfAborted();
  const theirs = `${wire.names.workers}.node.${node}`;
  const id = randomUUID();
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => {
      wire.publish(`${theirs}.cancel`, id);
      reject(signal.reason);
    });
    wire
      .request<Completion>(`${theirs}.complete`, { id, request }, request.timeoutMs ?? DEFAULT_TIMEOUT_MS)
      .then(resolve, reject);
  });
}
