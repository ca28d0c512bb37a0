import type { Message } from '../../store/messages.js';
import type { Topic } from '../../store/topics.js';
import type { Scope } from '../../supervisors/index.js';
import type { Runtime } from '../runtime.js';

export interface Invocation {
  message: Message;
  /** The runner's. Work that goes on after the reply ends with it. */
  scope: Scope;
}

export interface Command {
  /** How its argument is written. With none, the word followed by more is text for the agent. */
  argument?: string;
  summary: string;
  /** Its reply is not for a group's eyes, so a chat bridge takes it only in a private chat. */
  isPrivate?: boolean;
  /** Returns the reply, or throws a `Refusal`. It runs again if the daemon dies before that is recorded. */
  run(runtime: Runtime, topic: Topic, argument: string, invocation: Invocation): string | Promise<string>;
}
