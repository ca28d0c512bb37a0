/**
 * Takes messages from every bridge. It answers only once a message is on disk, and commits together those that
 * arrive together.
 */
import { z } from 'zod';
import type { Call } from '../bus/index.js';
import { frameworkName } from '../frameworks/index.js';
import { Refusal } from '../policies/refusal.js';
import type { Topic } from '../store/topics.js';
import type { WorkerSpec } from '../supervisors/index.js';
import { within } from './binding.js';
import { kindOf } from './commands/table.js';
import type { Runtime } from './runtime.js';
import { frameworkOf } from './session/placement.js';

export const MAX_TEXT_BYTES = 1024 * 1024;

export const topicName = z
  .string()
  .refine((name) => name !== '' && [...name].length <= 200, 'must be 1 to 200 characters long')
  .refine((name) => name.isWellFormed(), 'is not valid Unicode');

export const messageText = z
  .string()
  .refine((text) => /[^\s\p{Cc}]/u.test(text), 'is empty')
  .refine((text) => Buffer.byteLength(text) <= MAX_TEXT_BYTES, {
    error: 'is over 1 MiB',
    params: { status: 413 },
  });

export const incomingMessage = z.strictObject({
  topic: topicName,
  text: messageText,
  /** A second message to the topic with the same key is the first one again. */
  key: z.string().min(1).max(255).optional(),
  user: z.string().min(1).max(200).optional(),
  framework: frameworkName.optional(),
  model: z.string().min(1).max(200).optional(),
});
export type IncomingMessage = z.infer<typeof incomingMessage>;

export interface Receipt {
  id: string;
  topicId: number;
}

declare module '../bus/index.js' {
  interface Subjects {
    'message.accept': Call<IncomingMessage, Receipt>;
  }
}

interface Arrival {
  message: IncomingMessage;
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

export function inbox(runtime: Runtime): WorkerSpec {
  return {
    id: 'inbox',
    start(scope) {
      const arrivals: Arrival[] = [];
      const commitArrivals = (): void => commit(runtime, arrivals.splice(0));
      scope.defer(commitArrivals);
      runtime.bus.serve(
        'message.accept',
        (message) =>
          new Promise<Receipt>((resolve, reject) => {
            if (arrivals.push({ message, resolve, reject }) === 1) setImmediate(scope.guard(commitArrivals));
          }),
        within(scope),
      );
    },
  };
}

function commit(runtime: Runtime, arrivals: Arrival[]): void {
  if (arrivals.length === 0) return;
  const topics = new Map<string, Topic>();
  let acknowledgements: (() => void)[];
  try {
    acknowledgements = runtime.store.transaction(() =>
      arrivals.map((arrival) => add(runtime, arrival, topics)),
    );
  } catch (error) {
    for (const { reject } of arrivals) reject(error);
    return;
  }
  for (const acknowledge of acknowledgements) acknowledge();
}

/** Writes one message, and returns what to do once that is committed. `topics` holds those of this commit. */
function add(
  runtime: Runtime,
  { message, resolve, reject }: Arrival,
  topics: Map<string, Topic>,
): () => void {
  const { store, bus, installations } = runtime;
  const text = message.text.toWellFormed();
  const { key = null, user = null, framework = null, model = null } = message;
  try {
    if (model) installations.checkModel(framework ?? frameworkOf(runtime, message.topic), model);
  } catch (refusal) {
    return () => reject(refusal);
  }

  const known = topics.get(message.topic) ?? store.topics.ensure(message.topic);
  topics.set(message.topic, known);
  const { id: topicId, name: topic, autoRoute } = known;
  const earlier = key === null ? undefined : store.messages.withKey(topicId, key);
  if (earlier?.text === text) return () => resolve({ id: earlier.id, topicId });
  if (earlier)
    return () => reject(new Refusal('key_reused', 'That idempotency key was used for another text.', 409));

  const written = kindOf(text);
  const kind = written === 'prompt' && autoRoute && !framework && !model ? 'unrouted' : written;
  const id = store.messages.add({
    topicId,
    kind,
    origin: 'sender',
    text,
    key,
    user,
    framework,
    model,
  });
  return () => {
    bus.publish(`turn.${topicId}.queued`, { id, topic, topicId, kind });
    resolve({ id, topicId });
  };
}
