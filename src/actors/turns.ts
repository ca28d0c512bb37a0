/** A message as its sender sees it, and the one way in which a message ends. */
import type { Message, MessageStatus } from '../store/messages.js';
import type { Runtime } from './runtime.js';

/** Where coppice tells its owner what concerns no one conversation. */
export const SYSTEM_TOPIC = 'system';

export interface Turn {
  id: string;
  topic: string;
  origin: Message['origin'];
  text: string;
  status: MessageStatus;
  reply: string | null;
  error: { code: string; message: string } | null;
  notice: string | null;
  createdAt: number;
  endedAt: number | null;
}

/** Events name the message and leave its texts, which can be large, in the store. */
export interface TurnEvent {
  id: string;
  topic: string;
  topicId: number;
}

declare module '../bus/index.js' {
  interface Subjects {
    /** For the system topic. The notifier gathers these, and says them together. */
    'notice.post': { text: string };
    'turn.*.queued': TurnEvent & { kind: Message['kind'] };
    'turn.*.started': TurnEvent & Pick<Turn, 'origin'>;
    'turn.*.ended': TurnEvent & Omit<Turn, 'text'>;
  }
}

export type Outcome =
  | { status: 'answered'; reply: string | null; notice?: string }
  | { status: 'interrupted' }
  | { status: 'failed'; errorCode: string; errorMessage: string };

export function outcomeOf({ status, reply, errorCode, errorMessage }: Message): Outcome {
  if (status === 'failed')
    return { status, errorCode: errorCode ?? 'unknown', errorMessage: errorMessage ?? '' };
  return status === 'answered' ? { status, reply } : { status: 'interrupted' };
}

export function describeTurn(message: Message, topic: string): Turn {
  const { id, origin, text, status, errorCode, errorMessage, notice, createdAt, endedAt } = message;
  // A reply that is still being checked is nobody's to see yet.
  const reply = endedAt === null ? null : message.reply;
  const error = errorCode === null ? null : { code: errorCode, message: errorMessage ?? '' };
  return { id, topic, origin, text, status, reply, error, notice, createdAt, endedAt };
}

/** Commits the outcome, then publishes it. A message that has already ended stays as it is. */
export function endTurn(
  { store, bus }: Runtime,
  id: string,
  outcome: Outcome,
  endedBy: string | null = null,
): void {
  if (!store.messages.update(id, { reply: null, ...outcome, endedBy, delivery: null, endedAt: Date.now() }))
    return;
  const message = store.messages.get(id) as Message;
  const { text: _, ...turn } = describeTurn(message, store.topics.get(message.topicId).name);
  bus.publish(`turn.${message.topicId}.ended`, { ...turn, topicId: message.topicId });
}

/** Says something in a topic, where it reaches people as a reply does. With a `key`, it is said only once. */
export function announce(runtime: Runtime, topic: string, text: string, key: string | null = null): void {
  const { store } = runtime;
  store.transaction(() => {
    const topicId = store.topics.ensure(topic).id;
    if (key !== null && store.messages.withKey(topicId, key)) return;
    const id = store.messages.add({ topicId, kind: 'notice', origin: 'coppice', text: '', key });
    endTurn(runtime, id, { status: 'answered', reply: text });
  });
}

/** Resolves once the message has ended, however long that takes. */
export function turnEnded({ store, bus }: Runtime, id: string, signal: AbortSignal): Promise<Message> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const message = store.messages.get(id) as Message;
    if (message.endedAt !== null) return resolve(message);
    const subscription = bus.subscribe(
      `turn.${message.topicId}.ended`,
      (turn) => {
        if (turn.id !== id) return;
        subscription.unsubscribe();
        resolve(store.messages.get(id) as Message);
      },
      { signal, onError: reject },
    );
    signal.addEventListener('abort', () => reject(signal.reason));
  });
}
