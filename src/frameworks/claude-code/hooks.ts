import type { AgentEvent, ToolAnswer, ToolEvent } from '../framework.js';
import { decodeSharedHook, encodeSharedAnswer, hookPayload } from '../hooks.js';
import { describeFailure } from './failures.js';
import { describeCall } from './tools.js';

const PASTE_WRAPPER = /\n*<\/?pasted_content id="\w+">\n?/g;

export function decodeHook(payload: unknown): AgentEvent | undefined {
  const hook = hookPayload.safeParse(payload).data;
  if (!hook) return undefined;
  if (hook.hook_event_name === 'StopFailure' && !hook.agent_id) {
    return { type: 'failed', failure: describeFailure(hook.error, hook.last_assistant_message, Date.now()) };
  }
  const event = decodeSharedHook(hook, describeCall);
  if (event?.type !== 'prompted') return event;
  return {
    ...event,
    text: event.text.replace(PASTE_WRAPPER, '\n').trim(),
    byAgent: event.text.startsWith('<task-notification>'),
  };
}

/** A bare "allow" leaves the dialog of a question or a plan open, so their input is handed back with it. */
export function encodeAnswer(event: ToolEvent, answer: ToolAnswer): unknown {
  const { call, input } = event;
  if (call.kind === 'plan') return encodeSharedAnswer(event, answer, { updatedInput: input });
  if (call.kind !== 'question' || answer.decision !== 'allow') return encodeSharedAnswer(event, answer);
  const answers = call.questions?.map(({ question }, index) => [
    question,
    answer.answers?.[index] ?? 'You decide.',
  ]);
  return encodeSharedAnswer(event, answer, {
    updatedInput: { ...input, answers: Object.fromEntries(answers ?? []) },
  });
}
