/** Requests that wait for a person. Each takes one answer, by its id, and is denied when it expires. */
import { z } from 'zod';
import type { Call } from '../bus/index.js';
import type { Question, ToolCall } from '../policies/permissions.js';
import { Refusal } from '../policies/refusal.js';
import type { AnswerDetails, Approval, ApprovalOutcome } from '../store/approvals.js';
import type { WorkerSpec } from '../supervisors/index.js';
import { alarm } from './alarm.js';
import { within } from './binding.js';
import type { Runtime } from './runtime.js';

/** The `tool` of a request that stands for a menu on the screen. No hook call waits for it. */
export const DIALOG = 'dialog';

export interface ApprovalView
  extends Pick<Approval, 'id' | 'topicId' | 'status' | 'reason' | 'scope' | 'createdAt' | 'expiresAt'> {
  topic: string;
  tool: string;
  kind: ToolCall['kind'];
  summary: string;
  questions?: Question[];
  /** Whether it can be allowed with `scope: 'session'`. */
  offersSession: boolean;
}

export const approvalAnswer = z.strictObject({
  id: z.string(),
  decision: z.enum(['allow', 'deny']),
  /** For a question: one answer for each of its parts, in any words. */
  answers: z.array(z.string().min(1).max(10_000)).max(20).optional(),
  /** `session` also allows the same command, or else the same tool, for the rest of the conversation. */
  scope: z.enum(['once', 'session']).optional(),
});

declare module '../bus/index.js' {
  interface Subjects {
    'approval.*.opened': ApprovalView;
    'approval.*.closed': ApprovalView;
    'approval.answer': Call<z.infer<typeof approvalAnswer>, ApprovalView>;
  }
}

export function describeApproval({ store }: Runtime, approval: Approval): ApprovalView {
  const { call, answers: _, likeness, ...facts } = approval;
  const { tool, kind, summary, questions } = call;
  const topic = store.topics.get(approval.topicId).name;
  return { ...facts, topic, tool, kind, summary, questions, offersSession: likeness !== null };
}

/** For a topic that no person reads. */
export const waitingNotice = ({ id, topic, tool }: ApprovalView): { text: string } => ({
  text: `${topic} waits for approval ${id} (${tool}). See \`coppice approvals\`.`,
});

export function openApproval(
  runtime: Runtime,
  request: Pick<Approval, 'id' | 'topicId' | 'reason' | 'call' | 'likeness'>,
): void {
  const createdAt = Date.now();
  const expiresAt = createdAt + runtime.config.approvalTimeoutMs;
  const approval: Approval = {
    ...request,
    status: 'open',
    answers: null,
    scope: 'once',
    createdAt,
    expiresAt,
  };
  runtime.store.approvals.add(approval);
  runtime.bus.publish(`approval.${request.topicId}.opened`, describeApproval(runtime, approval));
}

/** Undefined if it was no longer open. */
export function closeApproval(
  runtime: Runtime,
  id: string,
  outcome: ApprovalOutcome,
  details?: AnswerDetails,
): ApprovalView | undefined {
  if (!runtime.store.approvals.close(id, outcome, details)) return undefined;
  const closed = describeApproval(runtime, runtime.store.approvals.get(id) as Approval);
  runtime.bus.publish(`approval.${closed.topicId}.closed`, closed);
  return closed;
}

export function approvals(runtime: Runtime): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: 'approvals',
    start(scope) {
      const expire = alarm(scope, () => {
        for (const { id, expiresAt } of store.approvals.open())
          if (expiresAt <= Date.now()) closeApproval(runtime, id, 'expired');
        const deadlines = store.approvals.open().map(({ expiresAt }) => expiresAt);
        return deadlines.length > 0 ? Math.min(...deadlines) : undefined;
      });
      bus.subscribe('approval.*.opened', expire, within(scope));
      bus.subscribe('approval.*.closed', expire, within(scope));
      bus.serve('approval.answer', (answer) => takeAnswer(runtime, answer), within(scope));
      expire();
    },
  };
}

function takeAnswer(
  runtime: Runtime,
  { id, decision, answers, scope }: z.infer<typeof approvalAnswer>,
): ApprovalView {
  const approval = runtime.store.approvals.get(id);
  if (!approval) throw new Refusal('not_found', `There is no approval ${JSON.stringify(id)}.`, 404);
  const parts = approval.call.questions?.length ?? 0;
  if (answers && answers.length !== parts) {
    throw new Refusal('invalid_request', `This request takes ${parts} answers, not ${answers.length}.`);
  }
  if (scope === 'session' && (decision === 'deny' || approval.likeness === null)) {
    throw new Refusal('invalid_request', 'That answer can be given only once, not for the session.');
  }
  const closed = closeApproval(runtime, id, decision === 'allow' ? 'allowed' : 'denied', { answers, scope });
  if (!closed)
    throw new Refusal('approval_closed', `That request is no longer open: it was ${approval.status}.`, 409);
  return closed;
}
