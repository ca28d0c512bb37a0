/**
 * What the daemon knows of its workers. Whether one is alive is for the leases bucket alone to say; a worker's own
 * snapshots tell what it can do.
 */
import { setTimeout as pause } from 'node:timers/promises';
import { DAEMON_NODE, type Lease, type Leases } from '../../../store/leases.js';
import type { Snapshot } from '../protocol.js';
import type { Wire } from '../wire.js';

export const REPORTS_CONSUMER = 'daemon';

export class Roster {
  /** As last read from the bucket. Null is a lease that has ended. */
  readonly #epochs = new Map<string, string | null>();
  readonly #heard = new Map<string, { snapshot: Snapshot; at: number }>();
  #checks: Promise<void> = Promise.resolve();
  #quietLimitMs = 0;

  constructor(
    private readonly leases: Leases,
    /** Called when a node's lease has begun or ended. */
    private readonly onChange: (node: string) => void,
  ) {}

  /** Undefined while it is not known, and the topic must stay where it is. */
  isValid({ node, epoch }: Lease): boolean | undefined {
    return this.#epochs.has(node) ? this.#epochs.get(node) === epoch : undefined;
  }

  /** Undefined unless the node holds its lease. */
  snapshotOf(node: string): Snapshot | undefined {
    const snapshot = this.#heard.get(node)?.snapshot;
    return snapshot?.epoch === this.#epochs.get(node) ? snapshot : undefined;
  }

  alive(): Snapshot[] {
    return [...this.#heard.keys()].flatMap((node) => this.snapshotOf(node) ?? []);
  }

  /** Those that may be given new work. */
  available(): Snapshot[] {
    const isRecent = (node: string): boolean =>
      performance.now() - (this.#heard.get(node)?.at ?? 0) < this.#quietLimitMs;
    return this.alive().filter(({ node, draining }) => !draining && isRecent(node));
  }

  async hear(snapshot: Snapshot, wire: Wire): Promise<void> {
    this.#heard.set(snapshot.node, { snapshot, at: performance.now() });
    if (!this.snapshotOf(snapshot.node)) await this.#check(snapshot.node, wire);
  }

  /** An expiry raises no event in NATS 2.9, so each lease is read at least every second. */
  async watch(wire: Wire, signal: AbortSignal): Promise<void> {
    this.#quietLimitMs = wire.leaseMs / 2;
    for (let nodes = this.leases.nodes(); ; nodes = nodes.filter((node) => this.#epochs.get(node) !== null)) {
      for (const node of new Set([...nodes, ...this.#heard.keys()])) {
        if (node !== DAEMON_NODE) await this.#check(node, wire);
      }
      await pause(Math.min(wire.leaseMs / 10, 1000), undefined, { signal });
    }
  }

  /** One at a time, so that an older reading never replaces a newer. */
  #check(node: string, wire: Wire): Promise<void> {
    const check = this.#checks.then(async () => {
      const entry = await wire.leases.get(node);
      const epoch = entry?.operation === 'PUT' ? entry.string() : null;
      if (epoch === this.#epochs.get(node) || !(await isSettled(wire, entry === null))) return;
      this.#epochs.set(node, epoch);
      if (epoch === null) this.#heard.delete(node);
      this.onChange(node);
    });
    this.#checks = check.catch(() => {});
    return check;
  }
}

/** Whether the end of a node's former lease can be acted on. */
async function isSettled({ manager, names, leases, leaseMs }: Wire, isAbsent: boolean): Promise<boolean> {
  // What the node reported while it still held the lease counts, so it is read first.
  const { num_pending } = await manager.consumers.info(names.reports, REPORTS_CONSUMER);
  if (num_pending > 0) return false;
  // In a bucket that NATS has lost and we have made anew, absence proves nothing until old leases have run out.
  return !isAbsent || Date.now() - Date.parse((await leases.status()).streamInfo.created) > leaseMs;
}
