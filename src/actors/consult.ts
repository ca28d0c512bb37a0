/** Asks a model for a judgement in a given shape. */
import { z } from 'zod';
import { type CompletionRequest, complete } from './completions/complete.js';
import type { Runtime } from './runtime.js';
import { runsLocally } from './session/placement.js';

type Question = Omit<CompletionRequest, 'schema'>;

/** Rejects if there is no model, or it is late or answers otherwise. */
export async function completeAs<Answer>(
  runtime: Runtime,
  question: Question,
  shape: z.ZodType<Answer>,
  signal: AbortSignal,
): Promise<Answer> {
  const { $schema: _, ...schema } = z.toJSONSchema(shape);
  const { text } = await complete(runtime, { timeoutMs: 60_000, ...question, schema }, signal);
  return shape.parse(JSON.parse(text));
}

/** For a caller that can do without: a failure is logged, and gives undefined. So does a local topic. */
export async function consult<Answer>(
  runtime: Runtime,
  { topicId, ...question }: Question & { topicId: number },
  shape: z.ZodType<Answer>,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (runsLocally(runtime, topicId)) return undefined;
  try {
    return await completeAs(runtime, question, shape, signal);
  } catch (error) {
    signal.throwIfAborted();
    const { code = 'malformed-response' } = error as { code?: string };
    runtime.log.warn({ caller: question.caller, code }, 'no model gave a judgement');
    return undefined;
  }
}
