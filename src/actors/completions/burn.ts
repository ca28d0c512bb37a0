/** Watches the ledger for a key that burns tokens, tells the owner, and holds back an internal caller for an hour. */
import { type AnyActorRef, createActor } from 'xstate';
import { ProviderError } from '../../frameworks/worker.js';
import { burnMachine, THROTTLE_MS, VERIFY_MS } from '../../machines/burn.js';
import { burnOf, mayThrottle } from '../../policies/burn.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import type { CompletionRuntime } from './settings.js';
import { ledgerOf } from './usage.js';

const KEYS_JUDGED = 20;
const RETENTION_MS = 35 * 24 * 3_600_000;

declare module '../../bus/index.js' {
  interface Subjects {
    /** `detected`, and for a throttled key then `contained` or `escalated`. */
    'burn.*': { key: string; cause: string; throttled: boolean };
  }
}

export function burnWatch(runtime: CompletionRuntime): { detector: WorkerSpec; admit(key: string): void } {
  const { bus, store, config } = runtime;
  const ledger = ledgerOf(runtime);
  const burning = new Map<string, { actor: AnyActorRef; since: number }>();

  const open = (key: string, cause: string, since: number): AnyActorRef => {
    const throttled = mayThrottle(key);
    const [component, id] = key.split('::');
    const who = component === 'session' ? `The topic "${store.topics.get(Number(id)).name}"` : key;
    const notices = {
      detected: `${who} has used ${cause}.${throttled ? ' Its completions are refused for an hour.' : ''}`,
      contained: `${who} has slowed to under half its rate.`,
      escalated: `${who} is throttled, but has not slowed. Look into it.`,
    };
    const machine = burnMachine.provide({
      guards: {
        isThrottled: () => throttled,
        hasHalved: () =>
          2 * ledger.tokensOf(key, since + 1, Date.now()) <=
          ledger.tokensOf(key, since - VERIFY_MS, since + 1),
      },
      actions: {
        report(_, stage) {
          bus.publish(`burn.${stage}`, { key, cause, throttled });
          bus.publish('notice.post', { text: notices[stage] });
        },
      },
    });
    return createActor(machine);
  };

  const detector: WorkerSpec = {
    id: 'burn-sentinel',
    start(scope) {
      let judged = 0;
      const check = (): void => {
        if (ledger.recorded === judged) return;
        judged = ledger.recorded;
        const now = Date.now();
        for (const use of ledger.heaviestKeys(now, KEYS_JUDGED)) {
          const cause = burnOf(use, config.burn.minTokens, () => ledger.hoursOf(use.key, now));
          if (!cause || burning.has(use.key)) continue;
          const actor = open(use.key, cause, now);
          burning.set(use.key, { actor, since: now });
          actor.subscribe({ complete: () => burning.delete(use.key), error: (error) => scope.crash(error) });
          actor.start();
        }
        ledger.forgetBefore(now - RETENTION_MS);
      };
      const timer = setInterval(scope.guard(check), config.burn.intervalSeconds * 1000);
      scope.defer(() => {
        clearInterval(timer);
        for (const { actor } of burning.values()) actor.stop();
        burning.clear();
      });
    },
  };

  const admit = (key: string): void => {
    const since = burning.get(key)?.since;
    if (since !== undefined && mayThrottle(key))
      throw new ProviderError('throttled', `${key} has used too many tokens.`, since + THROTTLE_MS);
  };
  return { detector, admit };
}
