/** The child's end of the channel to the lifeline, for the daemon and the rescue process alike. */
import { Refusal } from '../../policies/refusal.js';
import type { LifelineVerb } from '../../policies/revival.js';
import type { FromChild, FromLifeline } from './protocol.js';

const waiting = new Map<number, (text: string) => void>();
let lastId = 0;

/** Call it first. `stop` is called on any signal to stop, and when the lifeline has gone. */
export function joinLifeline(stop: () => void): void {
  process.on('message', (message: FromLifeline) => {
    if (message.type === 'ping') return void tellLifeline({ type: 'pong' });
    waiting.get(message.id)?.(message.text);
    waiting.delete(message.id);
  });
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, () => stop());
  // Our stderr is a pipe to the lifeline, which may die first.
  process.stderr.on('error', () => {});
  if (process.connected === false) queueMicrotask(stop);
}

/** Resolves once it is sent, or cannot be. */
export function tellLifeline(message: FromChild): Promise<unknown> {
  return new Promise((resolve) => (process.send ? process.send(message, resolve) : resolve(undefined)));
}

/** Resolves with the answer, worded for a person. */
export async function askLifeline(verb: LifelineVerb): Promise<string> {
  if (!process.connected) throw new Refusal('no_lifeline', 'No lifeline is watching this process.', 409);
  const id = ++lastId;
  void tellLifeline({ type: 'ask', id, verb });
  return new Promise((resolve) => waiting.set(id, resolve));
}
