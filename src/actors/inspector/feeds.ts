/** What a viewer is sent, redacted, from the moment they come until their signal aborts. */
import type { AnyStateMachine, StateValue } from 'xstate';
import { FRAMEWORK_NAMES } from '../../frameworks/index.js';
import { type ApprovalView, describeApproval } from '../approvals.js';
import type { Degradation } from '../health.js';
import type { Runtime } from '../runtime.js';
import type { SessionView } from '../session/session-list.js';
import { nodesOf, type TreeView } from '../supervision.js';
import { type Chart, chartOf, nameEvent } from './chart.js';
import type { BusRecord, Followed, Recorder, Step } from './recorder.js';
import type { Redactor } from './redaction.js';

const SOONEST_MS = 80;
/** A large tree is sent less often. */
const BYTES_PER_MS = 1000;
const MAX_BATCH = 1000;

export interface Overview {
  tree: TreeView;
  degraded: Degradation[];
  sessions: Omit<SessionView, 'cause'>[];
  approvals: ApprovalView[];
  frameworks: readonly string[];
}

export interface Update {
  /** Left out while it is unchanged. */
  overview?: Overview;
  events: BusRecord[];
}

export interface ActorUpdate {
  path: string;
  /** Sent once for each start of the actor, with all its steps. Later updates hold only the newest step. */
  chart?: Chart;
  steps: Step[];
  value: StateValue;
  context: unknown;
}

export interface Viewer<Sent> {
  send(update: Sent): void;
  signal: AbortSignal;
  /** Ends this viewer's stream over a fault, which is nobody else's concern. */
  fail(error: unknown): void;
}

export class Feeds {
  constructor(
    private readonly runtime: Runtime,
    private readonly recorder: Recorder,
    private readonly redact: Redactor,
  ) {}

  system(tree: () => TreeView, { send, signal, fail }: Viewer<Update>): void {
    const { recorder, redact } = this;
    let pending = recorder.events();
    let last = '';
    let timer: NodeJS.Timeout | undefined;

    const sendPending = (): void => {
      const overview = this.#overview(tree());
      const json = JSON.stringify(overview);
      const events = pending.slice(-MAX_BATCH).map((it) => ({ ...it, payload: redact.value(it.payload) }));
      if (json !== last || events.length > 0) send({ ...(json !== last && { overview }), events });
      [last, pending] = [json, []];
    };
    const flush = (): void => {
      timer = undefined;
      try {
        sendPending();
      } catch (error) {
        fail(error);
      }
    };
    const flushSoon = (): void => {
      timer ??= setTimeout(flush, Math.max(SOONEST_MS, last.length / BYTES_PER_MS));
    };
    const onEvent = (record: BusRecord): void => {
      pending.push(record);
      flushSoon();
    };

    flush();
    recorder.on('event', onEvent).on('actor', flushSoon);
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      recorder.off('event', onEvent).off('actor', flushSoon);
    });
  }

  /** Follows the machine at one path through its restarts, or with no path, every machine. */
  actors(only: string | undefined, { send, signal }: Viewer<ActorUpdate>): void {
    const known = new WeakSet<Followed>();
    const onActor = (actor: Followed): void => {
      const { path, snapshot, steps } = actor;
      if (only !== undefined && path !== only) return;
      const machine = snapshot.machine as AnyStateMachine;
      const isNew = !known.has(actor);
      known.add(actor);
      send({
        path,
        chart: isNew ? chartOf(machine) : undefined,
        steps: steps
          .slice(isNew ? 0 : -1)
          .map((it) => ({ ...it, event: it.event && nameEvent(machine, it.event) })),
        value: snapshot.value,
        context: this.redact.value(snapshot.context),
      });
    };
    this.recorder.actors.forEach(onActor);
    this.recorder.on('actor', onActor);
    signal.addEventListener('abort', () => this.recorder.off('actor', onActor));
  }

  #overview(tree: TreeView): Overview {
    const { runtime, redact } = this;
    for (const node of nodesOf(tree)) node.lastExit &&= redact.text(node.lastExit);
    return {
      tree,
      frameworks: FRAMEWORK_NAMES,
      degraded: runtime.health.degradations().map((it) => ({ ...it, cause: redact.text(String(it.cause)) })),
      sessions: runtime.sessions.all().map(({ cause: _, ...session }) => session),
      // Whoever answers a request must see all of what it asks.
      approvals: runtime.store.approvals.open().map((approval) => ({
        ...describeApproval(runtime, approval),
        summary: redact.known(approval.call.summary),
      })),
    };
  }
}
