/** The only subjects that outsiders may send requests to. Each parses its input, and keeps secrets off the bus. */
import { approvalAnswer } from '../actors/approvals.js';
import { complete, completionInput } from '../actors/completions/complete.js';
import { type IncomingMessage, incomingMessage, type Receipt } from '../actors/inbox.js';
import { hideLoginCode } from '../actors/login.js';
import { peerMessage } from '../actors/peers/reception.js';
import type { Bus } from '../bus/index.js';
import { Refusal } from '../policies/refusal.js';
import { parseInput } from './parse.js';

/** Long enough for a commit on a slow disk. */
export const COMMIT = { timeout: 30_000 };
/** A one-reply session's ten minutes, and the sorting of its message before them. */
const PEER_TIMEOUT_MS = 660_000;

/** How every bridge hands a message over. The bus can be watched, so a sign-in code is taken out first. */
export function acceptMessage(bus: Bus, message: IncomingMessage): Promise<Receipt> {
  const text = hideLoginCode(message.topic, message.text);
  return bus.request('message.accept', { ...message, text }, COMMIT);
}

type PublicCommand = (bus: Bus, input: unknown, signal: AbortSignal) => Promise<unknown>;

export const PUBLIC_COMMANDS = new Map<string, PublicCommand>(
  Object.entries({
    'message.accept': (bus, input) => acceptMessage(bus, parseInput(incomingMessage, input)),
    'approval.answer': (bus, input) =>
      bus.request('approval.answer', parseInput(approvalAnswer, input), COMMIT),
    'completion.run': (bus, input, signal) =>
      complete({ bus }, { ...parseInput(completionInput, input), caller: 'bus' }, signal),
    'peer.message': (bus, input, signal) =>
      bus.request('peer.message', parseInput(peerMessage, input), { timeout: PEER_TIMEOUT_MS, signal }),
  } satisfies Record<string, PublicCommand>),
);

export function publicCommand(subject: string): PublicCommand {
  const command = PUBLIC_COMMANDS.get(subject);
  if (command) return command;
  const listed = [...PUBLIC_COMMANDS.keys()].join(', ');
  throw new Refusal('forbidden_subject', `Only these subjects take requests: ${listed}.`, 403);
}
