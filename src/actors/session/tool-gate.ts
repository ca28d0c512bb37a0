/**
 * Answers one pane's tool hooks: at once where policy decides, and otherwise when a person has. An approval is
 * named after its hook call, so after a restart the same call finds the same approval, answered or not.
 */
import { createHash } from 'node:crypto';
import type { ToolAnswer, ToolEvent } from '../../frameworks/framework.js';
import { frameworks } from '../../frameworks/index.js';
import type { ToolCall } from '../../policies/permissions.js';
import type { Approval } from '../../store/approvals.js';
import type { Session } from '../../store/sessions.js';
import type { HookCall } from '../../terminal/spool.js';
import { closeApproval, DIALOG, openApproval } from '../approvals.js';
import { ToolGuards } from '../guards/tool-guards.js';
import type { Runtime } from '../runtime.js';

const digest = (text: string): string => createHash('sha256').update(text).digest('hex');

export class ToolGate {
  readonly #held = new Map<string, { call: HookCall; event: ToolEvent; context?: string }>();
  readonly #guards: ToolGuards;

  constructor(
    private readonly runtime: Runtime,
    private readonly session: Session,
  ) {
    this.#guards = new ToolGuards(runtime, session);
  }

  /** Returns whether the call now waits for a person. */
  take(call: HookCall, event: ToolEvent): boolean {
    const { topicId, framework } = this.session;
    const { approvals } = this.runtime.store;
    const id = digest(call.id).slice(0, 12);
    if (approvals.get(id)) {
      this.#held.set(id, { call, event });
      return true;
    }
    const verdict = this.#guards.judge(event);
    if (verdict.decision !== 'ask' || (event.type === 'tool' && frameworks[framework].relaysAsk)) {
      const context = [verdict.context, verdict.decision !== 'deny' && this.#takeReminder(event)]
        .filter(Boolean)
        .join('\n\n');
      this.#answer(call, event, { ...verdict, context: context || undefined });
      return false;
    }
    const likeness = verdict.routine ? this.#likenessOf(event.call) : null;
    if (likeness && approvals.isAllowedForSession(likeness)) {
      this.#answer(call, event, { decision: 'allow' });
      return false;
    }
    this.#held.set(id, { call, event, context: verdict.context });
    openApproval(this.runtime, { id, topicId, reason: verdict.reason, call: event.call, likeness });
    return true;
  }

  /** Passes on the answers that have come, and withdraws each request whose caller no longer waits. */
  review(): void {
    const { store } = this.runtime;
    for (const { id, call } of store.approvals.open(this.session.topicId)) {
      // The prompt gate withdraws its own.
      if (call.tool === DIALOG) continue;
      if (!this.#held.get(id)?.call.isAwaited()) closeApproval(this.runtime, id, 'withdrawn');
    }
    for (const [id, { call, event, context }] of this.#held) {
      const approval = store.approvals.get(id) as Approval;
      if (approval.status === 'open') continue;
      this.#held.delete(id);
      this.#answer(call, event, { ...answerOf(approval, event), context });
    }
  }

  /** With the turn over, only a subagent in the background can still be waiting. */
  withdrawTurnRequests(): void {
    for (const [id, { event }] of this.#held) {
      if (!event.bySubagent) closeApproval(this.runtime, id, 'withdrawn');
    }
  }

  /** A long turn may never get the next prompt, which would otherwise carry it. */
  #takeReminder({ type, bySubagent }: ToolEvent): string | null {
    if (type !== 'tool' || bySubagent) return null;
    const { topics } = this.runtime.store;
    const { id, reminder } = topics.get(this.session.topicId);
    if (reminder) topics.update(id, { reminder: null });
    return reminder;
  }

  #likenessOf({ tool, kind, summary }: ToolCall): string | null {
    const { topicId } = this.session;
    const conversation = this.runtime.store.sessions.get(topicId)?.conversation;
    return conversation
      ? digest(JSON.stringify([topicId, conversation, tool, kind === 'shell' && summary]))
      : null;
  }

  #answer(call: HookCall, event: ToolEvent, answer: ToolAnswer): void {
    call.settle(frameworks[this.session.framework].encodeAnswer(event, answer));
  }
}

function answerOf({ status, answers }: Approval, { type }: ToolEvent): ToolAnswer {
  if (status === 'withdrawn' && type === 'permission') return { decision: 'defer' };
  if (status === 'allowed') return { decision: 'allow', answers: answers ?? undefined };
  const reason =
    status === 'denied' ? 'The user denied this.' : 'Nobody answered in time, so this is denied.';
  return { decision: 'deny', reason };
}
