/**
 * One topic's `unrouted` messages. Each leaves as a prompt with its framework and model, or ends as the reply to a
 * question. Every step is one transaction, so that a crash finds it either done or not begun.
 */
import type { Classified, Survey } from '../../machines/confirmation.js';
import { ownWords } from '../../policies/quotes.js';
import { outcomeText, questionText, readShortReply } from '../../policies/routing/confirmation.js';
import type { Message } from '../../store/messages.js';
import { Preferences, type Question, Questions } from '../../store/routing.js';
import type { Topic } from '../../store/topics.js';
import type { Runtime } from '../runtime.js';
import { frameworkOf } from '../session/placement.js';
import { announce, endTurn } from '../turns.js';
import { type Adviser, type Decision, OWNER, type RoutingRuntime } from './adviser.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'route.*.asked': { id: string; topic: string; pattern: string; reason: string; expiresAt: number };
    'route.*.decided': Decision & { id: string; topic: string };
  }
}

export class HeldTasks {
  readonly #questions: Questions;

  constructor(
    private readonly runtime: RoutingRuntime,
    private readonly adviser: Adviser,
    private readonly topic: Topic,
  ) {
    this.#questions = new Questions(runtime.store.db);
  }

  survey(): Survey {
    const { question, reply, task } = this.#sort();
    const remainingMs = question ? question.expiresAt - Date.now() : 0;
    if (reply) return { due: 'reply', remainingMs };
    if (question && remainingMs <= 0) return { due: 'overdue', remainingMs };
    return { due: task ? 'task' : question ? 'question' : 'nothing', remainingMs };
  }

  async classify(signal: AbortSignal): Promise<Classified> {
    const { store, bus, config } = this.runtime;
    const { id: topicId, name: topic } = this.topic;
    const { task, question } = this.#sort();
    const { id, text, user } = task as Message;
    const asItIs = (choice = {}): Classified => ({
      needsAnswer: false,
      apply: () => release(this.runtime, this.topic, id, choice),
    });
    if (!this.#isAuto()) return asItIs();
    // A bare "ok" is meant for the agent that is there.
    if (readShortReply(ownWords(text))) {
      const { framework = null, model = null } = question ?? store.messages.lastPlaced(topicId) ?? {};
      return asItIs({ framework, model });
    }

    const advice = await this.adviser.advise(
      { text, user: user ?? OWNER, framework: frameworkOf(this.runtime, topic) },
      signal,
    );
    if (!this.#isAuto()) return asItIs();
    if ('source' in advice)
      return { needsAnswer: false, apply: () => decide(this.runtime, this.topic, id, advice) };
    const ask = (): void => {
      const expiresAt = Date.now() + config.routing.replyTimeoutMs;
      store.transaction(() => {
        this.#questions.save({ ...advice, topicId, messageId: id, expiresAt });
        announce(this.runtime, topic, questionText(advice, text, advice.reason));
      });
      bus.publish(`route.${topicId}.asked`, {
        id,
        topic,
        pattern: advice.pattern,
        reason: advice.reason,
        expiresAt,
      });
    };
    return { needsAnswer: true, apply: ask };
  }

  async readReply(signal: AbortSignal): Promise<void> {
    const { question, reply } = this.#sort();
    if (!question || !reply) return;
    const words = ownWords(reply.text);
    const short = readShortReply(words);
    const read = short
      ? { ...question, source: short }
      : await this.adviser.readOverride(question, words, signal);
    const decision: Decision = read ?? { ...question, source: 'overridden-this-task' };
    signal.throwIfAborted();

    const { user, pattern, source } = decision;
    const preface = read ? '' : 'I found no choice in that reply, and have not passed it on. ';
    this.runtime.store.transaction(() => {
      if (this.#sort().question?.messageId !== question.messageId)
        return endTurn(this.runtime, reply.id, {
          status: 'answered',
          reply: 'That question is no longer open.',
        });
      if (source === 'confirmed' || source === 'overridden-this-pattern') this.adviser.remember(decision);
      if (source === 'reset-defaulted') this.adviser.preferences.forget(user, pattern);
      endTurn(this.runtime, reply.id, { status: 'answered', reply: preface + outcomeText(decision, source) });
      decide(this.runtime, this.topic, question.messageId, decision);
    });
  }

  leaveUnanswered(): void {
    const { question } = this.#sort();
    if (!question) return;
    const source = 'auto-defaulted-no-reply';
    this.runtime.store.transaction(() => {
      announce(this.runtime, this.topic.name, outcomeText(question, source));
      decide(this.runtime, this.topic, question.messageId, { ...question, source });
    });
  }

  /** A reply comes after its question and before the deadline, from the user who was asked. All else is a task. */
  #sort(): { question?: Question; reply?: Message; task?: Message } {
    const held = this.runtime.store.messages
      .openOfKind('unrouted')
      .filter(({ topicId }) => topicId === this.topic.id);
    const question = this.#isAuto() ? this.#questions.open(this.topic.id) : undefined;
    if (!question) return { task: held[0] };
    const isReply = ({ seq, user, createdAt }: Message): boolean =>
      seq > question.afterSeq && createdAt <= question.expiresAt && (user ?? OWNER) === question.user;
    return { question, reply: held.find(isReply), task: held.find(({ id }) => id !== question.messageId) };
  }

  #isAuto(): boolean {
    return this.runtime.store.topics.get(this.topic.id).autoRoute === 1;
  }
}

/** Forgets the choice that the user is being asked about, or else all of theirs. Returns what to tell them. */
export function resetChoices(runtime: Runtime, topic: Topic, user: string): string {
  const { store } = runtime;
  const preferences = new Preferences(store.db);
  const question = new Questions(store.db).open(topic.id);
  if (question?.user !== user) return `Routing choices forgotten: ${preferences.forget(user)}.`;
  store.transaction(() => {
    preferences.forget(user, question.pattern);
    decide(runtime, topic, question.messageId, { ...question, source: 'reset-defaulted' });
  });
  return outcomeText(question, 'reset-defaulted');
}

function decide(runtime: Runtime, topic: Topic, id: string, decision: Decision): void {
  const { user, pattern, framework, model, confidence, source } = decision;
  release(runtime, topic, id, { framework, model });
  runtime.bus.publish(`route.${topic.id}.decided`, {
    id,
    topic: topic.name,
    user,
    pattern,
    framework,
    model,
    confidence,
    source,
  });
}

function release(
  { store, bus }: Runtime,
  topic: Topic,
  id: string,
  choice: Partial<Pick<Message, 'framework' | 'model'>>,
): void {
  if (store.messages.update(id, { kind: 'prompt', ...choice }))
    bus.publish(`turn.${topic.id}.queued`, { id, topic: topic.name, topicId: topic.id, kind: 'prompt' });
}
