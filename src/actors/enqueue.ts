import type { Topic } from '../store/topics.js';
import type { Runtime } from './runtime.js';

/** Queues a prompt that coppice wrote. Unlike `message.accept`, it can share its caller's transaction. Returns its id. */
export function enqueue(
  { store, bus }: Runtime,
  { id: topicId, name: topic }: Topic,
  text: string,
  user: string | null = null,
): string {
  const id = store.messages.add({
    topicId,
    kind: 'prompt',
    origin: 'sender',
    text: text.toWellFormed(),
    user,
  });
  bus.publish(`turn.${topicId}.queued`, { id, topic, topicId, kind: 'prompt' });
  return id;
}
