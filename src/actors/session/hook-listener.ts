/** Takes one pane's hook calls in order: commits what each says, lets go of it, and then tells the session. */
import type { AgentEvent } from '../../frameworks/framework.js';
import type { SessionEvent } from '../../machines/session.js';
import type { Session } from '../../store/sessions.js';
import { Block, type HookCall, SpoolReader } from '../../terminal/spool.js';
import type { AgentPane } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { ToolGate } from './tool-gate.js';
import type { TurnLog } from './turn-log.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** Each thing that an agent's hooks report. The last word is the event's type, such as `tool` or `compacted`. */
    'agent.*.*': { topicId: number; callId?: string; tool?: string; kind?: string; summary?: string };
  }
}

export type Report = SessionEvent | { type: 'model.resolved' };

const CHANGED: Report = { type: 'turn.changed' };
const ANSWERED: Report = { type: 'model.answered' };

/** For a call that we cannot read. Silence would let its tool run. */
const BLOCK = new Block('coppice could not read this call, so it is blocked.');

export class HookListener {
  readonly spool: SpoolReader;
  readonly gate: ToolGate;
  /** Whether any were still at work when the agent last replied. */
  leftSubagents = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly session: Session,
    readonly pane: AgentPane,
    private readonly turns: TurnLog,
  ) {
    this.spool = new SpoolReader(pane.dir);
    this.gate = new ToolGate(runtime, session);
  }

  /** Handles every call that has come, and returns what the session should hear of them. */
  drain(): Report[] {
    const reports: Report[] = [];
    for (const call of this.spool.take()) {
      const event = this.pane.framework.decodeHook(call.payload);
      if (event) this.#publish(event);
      if (event?.type === 'tool' || event?.type === 'permission') {
        reports.push(ANSWERED, ...(this.gate.take(call, event) ? [CHANGED] : []));
      } else if (event) {
        reports.push(...this.#record(event, call));
        call.settle();
      } else {
        call.settle(BLOCK);
      }
    }
    return [...new Set(reports)];
  }

  #publish(event: AgentEvent): void {
    const { topicId } = this.session;
    const tool =
      'call' in event
        ? { tool: event.call.tool, kind: event.call.kind, summary: event.call.summary.slice(0, 200) }
        : {};
    this.runtime.bus.publish(`agent.${topicId}.${event.type}`, {
      topicId,
      ...('id' in event && { callId: event.id }),
      ...('purpose' in event && { summary: event.purpose.slice(0, 200) }),
      ...tool,
    });
  }

  #record(event: AgentEvent, { id }: HookCall): Report[] {
    const { turns } = this;
    switch (event.type) {
      case 'opened':
        if (event.cleared) turns.cleared();
        if (event.model) this.runtime.store.sessions.update(this.session.topicId, { model: event.model });
        return [{ type: 'model.resolved' }, ...(event.cleared ? [CHANGED] : [])];
      case 'prompted':
        turns.prompted(event, id);
        return [CHANGED];
      case 'replied':
        this.gate.withdrawTurnRequests();
        this.leftSubagents = event.leavesSubagents;
        turns.replied(event.text, id);
        return [ANSWERED, CHANGED];
      case 'tool_ended': {
        const { sessions } = this.runtime.store;
        const { transcript } = event;
        if (transcript && transcript !== sessions.get(this.session.topicId)?.transcript)
          sessions.update(this.session.topicId, { transcript });
        return [];
      }
      case 'failed': {
        const outage = turns.failed(event.failure);
        return [outage ? { type: 'outage.found', outage } : CHANGED];
      }
      case 'interrupted':
        this.gate.withdrawTurnRequests();
        if (turns.current()?.turn === event.turn) turns.stopped();
        return [CHANGED];
      case 'compacted':
        turns.compacted();
        return [CHANGED];
      default:
        return [];
    }
  }
}
