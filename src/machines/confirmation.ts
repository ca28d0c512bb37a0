/**
 * One topic's confirmation waiter: has each held task classified, and waits for the answer where a question is asked.
 * It keeps no record of its own, and after every change asks the store what is due. See specs/confirmation.md.
 */
import { assign, setup } from 'xstate';
import { task, unprovided } from './effects.js';

/** `reply` comes before `overdue`, and that before `task`. `question` is open with nothing else to do. */
export type Due = 'reply' | 'overdue' | 'task' | 'question' | 'nothing';

export interface Survey {
  due: Due;
  /** How long the open question has left. */
  remainingMs: number;
}

/** Its work was done for a task, and this applies it. */
export interface Classified {
  needsAnswer: boolean;
  apply(): void;
}

const isDue =
  (due: Due) =>
  ({ context }: { context: Survey }): boolean =>
    context.due === due;

export const confirmationMachine = setup({
  types: {
    context: {} as Survey,
    events: {} as { type: 'topic.changed' } | { type: 'shutdown' },
  },
  actors: { classify: task<Classified>(), readReply: task() },
  guards: { hasReply: unprovided as () => boolean },
  delays: { replyTimeout: ({ context }) => context.remainingMs },
  actions: {
    survey: assign(unprovided as () => Survey),
    /** Runs the open question's task on the suggestion. With no question open it does nothing. */
    leaveUnanswered: unprovided as () => void,
    apply: (_, classified: Classified) => classified.apply(),
  },
}).createMachine({
  id: 'confirmation',
  context: { due: 'nothing', remainingMs: 0 },
  initial: 'surveying',
  on: {
    // A reply that has come is on disk, and the next start reads it.
    shutdown: [
      { guard: 'hasReply', target: '.stopped' },
      { target: '.stopped', actions: 'leaveUnanswered' },
    ],
  },
  states: {
    surveying: {
      entry: 'survey',
      always: [
        { guard: isDue('reply'), target: 'reading' },
        { guard: isDue('overdue'), target: 'expiring' },
        { guard: isDue('task'), target: 'classifying' },
        { guard: isDue('question'), target: 'waiting' },
        { target: 'idle' },
      ],
    },
    idle: { on: { 'topic.changed': 'surveying' } },
    classifying: {
      invoke: {
        src: 'classify',
        onDone: [
          // The reply is to the older question, and may settle this task too.
          { guard: 'hasReply', target: 'surveying' },
          {
            guard: ({ event }) => event.output.needsAnswer,
            target: 'settling',
            actions: ['leaveUnanswered', { type: 'apply', params: ({ event }) => event.output }],
          },
          { target: 'settling', actions: { type: 'apply', params: ({ event }) => event.output } },
        ],
      },
    },
    waiting: { on: { 'topic.changed': 'surveying' }, after: { replyTimeout: 'surveying' } },
    reading: { invoke: { src: 'readReply', onDone: 'surveying' } },
    expiring: { entry: 'leaveUnanswered', after: { 0: 'surveying' } },
    // XState runs every `assign` of a step before its effects, so a survey of what they wrote needs a step of its own.
    settling: { after: { 0: 'surveying' } },
    stopped: { type: 'final' },
  },
});
