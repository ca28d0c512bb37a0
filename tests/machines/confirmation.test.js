import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { assign, createActor, fromPromise } from 'xstate';
import { confirmationMachine } from '../../src/machines/confirmation.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

/** A waiter over a topic in memory. A task takes 100 ms to classify, and its question stays open for 1 s. */
function start() {
  const topic = { tasks: [], log: [], question: undefined, reply: false };
  const close = (how) => {
    if (topic.question) topic.log.push(`${topic.question.task} ${how}`);
    Object.assign(topic, { question: undefined, reply: false });
  };
  const survey = () => {
    const remainingMs = topic.question ? topic.question.expiresAt - Date.now() : 0;
    const { reply, question, tasks } = topic;
    const due = Object.entries({
      reply,
      overdue: question && remainingMs <= 0,
      task: tasks[0],
      question,
      nothing: true,
    });
    return { due: due.find(([, holds]) => holds)[0], remainingMs };
  };
  const classify = async () => {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const needsAnswer = topic.tasks[0] !== 'known';
    const apply = () => {
      const task = topic.tasks.shift();
      topic.log.push(`${task} ${needsAnswer ? 'asked' : 'released'}`);
      if (needsAnswer) topic.question = { task, expiresAt: Date.now() + 1000 };
    };
    return { needsAnswer, apply };
  };
  const actor = createActor(
    confirmationMachine.provide({
      actors: { classify: fromPromise(classify), readReply: fromPromise(async () => close('answered')) },
      guards: { hasReply: () => topic.reply },
      actions: { survey: assign(survey), leaveUnanswered: () => close('unanswered') },
    }),
  ).start();
  const change = (changes, ms) => {
    Object.assign(topic, changes);
    actor.send({ type: 'topic.changed' });
    return pass(ms);
  };
  return { actor, change, log: topic.log };
}

test('a question that is not answered in time is left unanswered, and other tasks do not extend it', async () => {
  const { actor, change, log } = start();
  await change({ tasks: ['a'] }, 600);
  await change({ tasks: ['known'] }, 499);
  expect(log).toEqual(['a asked', 'known released']);
  await pass(5);
  expect(log.at(-1)).toBe('a unanswered');
  expect(actor.getSnapshot().value).toBe('idle');
});

test('a newer question supersedes the older', async () => {
  const { change, log } = start();
  await change({ tasks: ['a', 'b'] }, 300);
  await change({ reply: true }, 2000);
  expect(log).toEqual(['a asked', 'a unanswered', 'b asked', 'b answered']);
});

test('a reply that comes while the next task is classified answers the question that was open', async () => {
  const { change, log } = start();
  await change({ tasks: ['a', 'b'] }, 150);
  await change({ reply: true }, 300);
  expect(log).toEqual(['a asked', 'a answered', 'b asked']);
});

test.each([
  [false, ['a asked', 'a unanswered']],
  [true, ['a asked']],
])('a shutdown is no reply, unless one has come (%s)', async (reply, expected) => {
  const { actor, change, log } = start();
  await change({ tasks: ['a', 'b'] }, 150);
  await change({ reply }, 0);
  actor.send({ type: 'shutdown' });
  await pass(2000);
  expect([actor.getSnapshot().status, log]).toEqual(['done', expected]);
});
