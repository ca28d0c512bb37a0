/**
 * Gives each topic that has work to one node, and keeps that node in step with the store. A topic stays where it
 * is until that node is lost, drains or cannot run it, since its files and its conversation are there.
 */
import { randomUUID } from 'node:crypto';
import { frameworkOf, wantedPlacement } from '../../../actors/session/placement.js';
import { TurnLog } from '../../../actors/session/turn-log.js';
import { recordsOf } from '../../../actors/unattended/records.js';
import { type Candidate, canRun, chooseNode, type Need } from '../../../policies/placement.js';
import { MEMORY_MESSAGES } from '../../../policies/prompts.js';
import { DAEMON_NODE, type Lease, type Leases } from '../../../store/leases.js';
import type { Message } from '../../../store/messages.js';
import { abilitiesOf } from '../abilities.js';
import type { Link, NatsRuntime } from '../link.js';
import type { Assignment, AssignmentAnswer } from '../protocol.js';
import type { Wire } from '../wire.js';
import type { Roster } from './roster.js';

const NODE_LOST = 'the machine that ran you was lost; files that you changed there may not be here';

export class Dispatcher {
  /** Topics whose node is not known to be in step, and those among them that no node can take. */
  readonly #behind = new Set<number>();
  readonly #unplaced = new Map<number, Need>();
  /** Those being brought into step, and whether they have changed again since. */
  readonly #inHand = new Map<number, boolean>();

  constructor(
    private readonly runtime: NatsRuntime,
    private readonly leases: Leases,
    private readonly roster: Roster,
    private readonly link: Link,
  ) {}

  async syncAll(): Promise<void> {
    await Promise.all(this.runtime.store.messages.topicsWithWork().map((topicId) => this.sync(topicId)));
  }

  async retry(): Promise<void> {
    await Promise.all([...this.#behind].map((topicId) => this.sync(topicId)));
  }

  async sync(topicId: number): Promise<void> {
    const isBusy = this.#inHand.has(topicId);
    this.#inHand.set(topicId, true);
    if (isBusy) return;
    try {
      while (this.#inHand.get(topicId)) {
        this.#inHand.set(topicId, false);
        if (await this.#step(topicId)) this.#behind.delete(topicId);
        else this.#behind.add(topicId);
      }
    } finally {
      this.#inHand.delete(topicId);
    }
  }

  /** Returns whether the topic is now in step. */
  async #step(topicId: number): Promise<boolean> {
    const { store, bus } = this.runtime;
    let lease = this.leases.get(topicId);
    const standing = lease && this.#standingOf(lease);
    if (standing === 'unknown') return false;
    if (lease && standing === 'unfit') {
      const request = { topic: store.topics.get(topicId).name, awaited: this.#headOf(topicId)?.id };
      if (!(await this.#ask<boolean>(lease, 'release', request))) return false;
    }
    if (!lease || standing !== 'fit') {
      if (lease?.node !== DAEMON_NODE) this.#takeBack(topicId, lease);
      if (!store.messages.nextQueued(topicId)) return this.#setUnplaced(topicId, undefined);
      lease = this.#grant(topicId, lease);
      if (!lease) return false;
      if (lease.node === DAEMON_NODE) bus.publish(`topic.${topicId}.placed`, { topicId });
    }
    return lease.node === DAEMON_NODE || this.#assign(lease);
  }

  #standingOf(lease: Lease): 'fit' | 'unfit' | 'void' | 'unknown' {
    const { store, config } = this.runtime;
    const { topicId, node, handed } = lease;
    if (node === DAEMON_NODE) {
      const isAble = config.maxSessions > 0 && canRun(this.#daemon(), this.#needOf(topicId));
      return isAble || store.sessions.get(topicId)?.pane ? 'fit' : 'void';
    }
    const isValid = this.roster.isValid(lease);
    const snapshot = this.roster.snapshotOf(node);
    if (isValid === false) return 'void';
    if (!snapshot) return 'unknown';
    const head = this.#headOf(topicId);
    if (!head || (head.id === handed && head.status === 'running')) return 'fit';
    return snapshot.draining || !canRun({ ...snapshot, name: node }, this.#needOf(topicId)) ? 'unfit' : 'fit';
  }

  /** Whatever the former owner had in hand goes back to the queue. */
  #takeBack(topicId: number, lease: Lease | undefined): void {
    const { store } = this.runtime;
    if (!lease?.handed) return;
    const { handed } = lease;
    store.transaction(() => {
      if (this.roster.isValid(lease) === false) store.messages.update(handed, { cutOff: NODE_LOST });
      new TurnLog(this.runtime, topicId).cutOff({ reason: NODE_LOST, death: false });
      this.leases.save({ ...lease, handed: null });
    });
  }

  #grant(topicId: number, before: Lease | undefined): Lease | undefined {
    const { store, config, sessions } = this.runtime;
    const need = this.#needOf(topicId);
    const workers = this.link.wire ? this.roster.available() : [];
    const occupied = new Set([
      ...store.messages.topicsWithWork(),
      ...sessions.all().map((session) => session.topicId),
    ]);
    const owners = [...occupied].map((other) => this.leases.get(other)?.node);
    const seated = (name: string): number => owners.filter((owner) => owner === name).length;
    const candidates: Candidate[] = [
      ...workers.map((worker) => ({
        ...worker,
        name: worker.node,
        freeSeats: worker.maxSessions - seated(worker.node),
      })),
      ...(config.maxSessions > 0
        ? [{ ...this.#daemon(), freeSeats: config.maxSessions - seated(DAEMON_NODE) }]
        : []),
    ];
    // A topic from before there was a cluster has its conversation here.
    const last = before?.node ?? (store.sessions.get(topicId) && DAEMON_NODE);
    const node = chooseNode(candidates, need, last);
    this.#setUnplaced(topicId, node ? undefined : need);
    if (!node) return undefined;

    const token = (before?.token ?? 0) + 1;
    const epoch = this.roster.snapshotOf(node)?.epoch ?? '';
    const tenure = before?.node === node ? before.tenure : randomUUID();
    const lease: Lease = { topicId, node, epoch, token, tenure, handed: null };
    store.transaction(() => {
      this.leases.save(lease);
      if (node !== DAEMON_NODE) store.sessions.update(topicId, { conversation: null, transcript: null });
    });
    return lease;
  }

  async #assign(lease: Lease): Promise<boolean> {
    const { store } = this.runtime;
    const { name, model, permissions, profile, memoryAfter, summary } = store.topics.get(lease.topicId);
    const message = this.#headOf(lease.topicId);
    if (message && message.id !== lease.handed) this.leases.save({ ...lease, handed: message.id });

    const { workspace } = this.#needOf(lease.topicId);
    const topic = {
      name,
      model,
      permissions,
      profile,
      workspace,
      framework: frameworkOf(this.runtime, name),
    };
    const assignment: Assignment = {
      topic,
      lease,
      message,
      run: recordsOf(this.runtime).runs.openIn(lease.topicId),
    };
    const answer = await this.#ask<AssignmentAnswer>(lease, 'sync', assignment);
    if (answer !== 'needs-memory') return answer === 'taken';
    const turns = store.messages.recentTurns(lease.topicId, memoryAfter, MEMORY_MESSAGES);
    return (await this.#ask(lease, 'sync', { ...assignment, memory: { summary, turns } })) === 'taken';
  }

  /** Undefined if there was no answer. The node's next snapshot brings another try. */
  async #ask<Answer>({ node }: Lease, verb: string, request: unknown): Promise<Answer | undefined> {
    const wire: Wire | undefined = this.link.wire;
    return wire
      ?.request<Answer>(`${wire.names.workers}.node.${node}.${verb}`, request)
      .catch(() => undefined);
  }

  #headOf(topicId: number): Message | undefined {
    const { messages } = this.runtime.store;
    return messages.running(topicId)[0] ?? messages.nextQueued(topicId);
  }

  #needOf(topicId: number): Need {
    const { framework, workspace } = wantedPlacement(this.runtime, topicId);
    const { config } = this.runtime;
    const named = Object.keys(config.workspaces).find((name) => config.workspaces[name] === workspace);
    return { framework, workspace: workspace === config.workspace ? null : (named ?? workspace) };
  }

  #daemon(): Omit<Candidate, 'freeSeats'> {
    return { name: DAEMON_NODE, ...abilitiesOf(this.runtime) };
  }

  #setUnplaced(topicId: number, need: Need | undefined): true {
    const before = this.#unplaced.size;
    if (need) this.#unplaced.set(topicId, need);
    else this.#unplaced.delete(topicId);
    if (need && before === 0) {
      const what = need.framework + (need.workspace ? ` in the workspace "${need.workspace}"` : '');
      this.runtime.bus.publish('workers.degraded', {
        cause: `No node can run ${what}, so messages wait. Start one with \`coppice worker\`.`,
      });
    }
    if (before > 0 && this.#unplaced.size === 0) this.runtime.bus.publish('workers.healed', {});
    return true;
  }
}

declare module '../../../bus/index.js' {
  interface Subjects {
    'workers.degraded': { cause: string };
    'workers.healed': object;
  }
}
