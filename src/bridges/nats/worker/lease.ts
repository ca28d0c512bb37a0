/** Binds the lease machine to the worker's key in the leases bucket, whose entries NATS expires. */
import { randomUUID } from 'node:crypto';
import { fromPromise } from 'xstate';
import { bind } from '../../../actors/binding.js';
import { leaseMachine, type Renewal } from '../../../machines/lease.js';
import { Secrets } from '../../../store/secrets.js';
import type { Scope } from '../../../supervisors/index.js';
import type { NatsRuntime } from '../link.js';
import type { Wire } from '../wire.js';
import type { Node } from './index.js';

declare module '../../../bus/index.js' {
  interface Subjects {
    /** Published on each renewal too. */
    'lease.held': object;
  }
}

export function holdLease(runtime: NatsRuntime, scope: Scope, { name, link, host }: Node): void {
  const { store, bus, config } = runtime;
  const secrets = new Secrets(store.db);
  const connected = new Promise((resolve) => link.onEachConnection(resolve));
  const wire = (): Wire => {
    if (!link.wire) throw new Error('NATS cannot be reached.');
    return link.wire;
  };

  // The key is read first, since an earlier write may have arrived though its answer did not.
  const renew = async (signal: AbortSignal): Promise<Renewal> => {
    const epoch = secrets.ensure('epoch');
    const entry = await wire().leases.get(name);
    if (entry?.operation !== 'PUT' || entry.string() !== epoch) return 'lost';
    await wire().leases.update(name, epoch, entry.revision);
    signal.throwIfAborted();
    host.epoch = epoch;
    return 'renewed';
  };
  const acquire = async (signal: AbortSignal): Promise<void> => {
    const identity = secrets.ensure('node');
    const entry = await wire().leases.get(name);
    const holder = entry?.operation === 'PUT' ? entry.string() : undefined;
    if (holder && !holder.startsWith(identity))
      throw new Error(`another worker is named "${name}". Set nats.node.`);
    const epoch = `${identity} ${randomUUID()}`;
    secrets.set('epoch', epoch);
    await wire().leases.put(name, epoch, { previousSeq: entry?.revision ?? 0 });
    signal.throwIfAborted();
    host.epoch = epoch;
  };

  const machine = leaseMachine.provide({
    actors: {
      resume: fromPromise(({ signal }) => connected.then(() => renew(signal))),
      renew: fromPromise(({ signal }) => renew(signal)),
      acquire: fromPromise(({ signal }) => acquire(signal)),
      stopAgents: fromPromise(() => host.stopAgents()),
    },
  });
  bind(scope, bus, machine, {
    prefix: 'lease',
    input: { leaseMs: () => link.wire?.leaseMs ?? config.nats.leaseMs },
  });
}
