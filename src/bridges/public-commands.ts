/** The only subjects that outsiders may send requests to, each with the shape that it takes. */
import type { z } from 'zod';
import { approvalAnswer } from '../actors/approvals.js';
import { complete, completionInput } from '../actors/completions/complete.js';
import { incomingMessage } from '../actors/inbox.js';
import type { Bus } from '../bus/index.js';
import { Refusal } from '../policies/refusal.js';
import { parseInput } from './parse.js';

/** Long enough for a commit on a slow disk. */
export const COMMIT = { timeout: 30_000 };

export const PUBLIC_COMMANDS = new Map<string, { shape: z.ZodType; timeout: number }>([
  ['message.accept', { shape: incomingMessage, ...COMMIT }],
  ['approval.answer', { shape: approvalAnswer, ...COMMIT }],
  // The most that a completion may ask for. Each keeps its own deadline.
  ['completion.run', { shape: completionInput, timeout: 3_600_000 }],
]);

export function requestFromOutside(
  bus: Bus,
  subject: string,
  input: unknown,
  signal?: AbortSignal,
): Promise<unknown> {
  const command = PUBLIC_COMMANDS.get(subject);
  if (!command) {
    const listed = [...PUBLIC_COMMANDS.keys()].join(', ');
    throw new Refusal('forbidden_subject', `Only these subjects take requests: ${listed}.`, 403);
  }
  if (subject === 'completion.run')
    return complete({ bus }, { ...parseInput(completionInput, input), caller: 'bus' }, signal);
  return bus.request(subject as never, parseInput(command.shape, input) as never, {
    timeout: command.timeout,
    signal,
  });
}
