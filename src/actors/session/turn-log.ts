/**
 * Turns what an agent reports into the topic's record. A hook call is forgotten only after its commit, so any of
 * them may come twice, and must then change nothing.
 */
import type { AgentEvent, ApiFailure } from '../../frameworks/framework.js';
import { frameworks } from '../../frameworks/index.js';
import type { Closing } from '../../machines/session.js';
import type { Outage } from '../../policies/outage.js';
import { tagOf } from '../../policies/prompts.js';
import type { Message } from '../../store/messages.js';
import type { Session } from '../../store/sessions.js';
import type { Runtime } from '../runtime.js';
import { endTurn, type Outcome } from '../turns.js';
import { needsReview } from './review.js';

export const MAX_DEATHS = 4;
export const KEPT_DYING = 'agent_crashed';

const INTERRUPTED: Outcome = { status: 'interrupted' };

export class TurnLog {
  constructor(
    private readonly runtime: Runtime,
    private readonly topicId: number,
  ) {}

  /** The sender's message that is typed or being worked on. */
  sent(): Message | undefined {
    return this.#running().find(({ origin }) => origin === 'sender');
  }

  /** The sender's message whose reply waits to be checked. */
  underReview(): Message | undefined {
    return this.runtime.store.messages.running(this.topicId).find(({ delivery }) => delivery === 'replied');
  }

  /** The turn that the agent is working on. One that began in the pane came before a message that joined it. */
  current(): Message | undefined {
    const begun = this.#running().filter(({ delivery }) => delivery !== 'typed');
    return begun.find(({ origin }) => origin !== 'sender') ?? begun[0];
  }

  prompted(prompt: Extract<AgentEvent, { type: 'prompted' }>, callId: string): void {
    const { store, bus } = this.runtime;
    const { topicId } = this;
    const { text, turn, conversation, transcript } = prompt;
    if (store.messages.withKey(topicId, callId)) return;
    const sent = this.sent();
    const isOurs = sent !== undefined && text.includes(tagOf(sent.id));
    if (isOurs && sent.turn === turn) return;

    // A prompt that opens a new turn shows that the last one stopped without a hook.
    if (this.current()?.turn !== turn) this.stopped();
    const joins = this.current() !== undefined;
    const origin = isOurs ? 'sender' : prompt.byAgent ? 'agent' : 'terminal';

    const record = (): string => {
      if (isOurs && store.topics.get(topicId).reminder) store.topics.update(topicId, { reminder: null });
      store.sessions.update(topicId, { conversation, transcript, ...(isOurs && { history: null }) });
      if (isOurs && store.messages.update(sent.id, { delivery: joins ? 'joined' : 'received', turn }))
        return sent.id;
      const own = { topicId, kind: 'prompt', origin, text, turn, key: callId } as const;
      const id = store.messages.add({ ...own, status: 'running', delivery: 'received' });
      if (joins)
        endTurn(this.runtime, id, {
          status: 'answered',
          reply: null,
          notice: 'This joined the running turn.',
        });
      return id;
    };
    // After a power cut the transcript shows whether our message arrived, provided that we know which transcript.
    const isRoutine = isOurs && store.sessions.get(topicId)?.transcript === transcript;
    const id = isRoutine ? store.lightly(record) : store.transaction(record);
    if (isOurs || !joins) {
      bus.publish(`turn.${topicId}.started`, { id, topicId, topic: store.topics.get(topicId).name, origin });
    }
  }

  replied(reply: string, callId: string): void {
    const { store } = this.runtime;
    if (store.messages.wasEndedBy(callId)) return;
    const current = this.current();
    if (!current && !reply) return;
    const outcome: Outcome = reply
      ? { status: 'answered', reply }
      : {
          status: 'failed',
          errorCode: 'empty_reply',
          errorMessage: 'The agent ended its turn without a reply.',
        };
    if (current?.origin === 'sender' && reply && needsReview(this.runtime, current, reply)) {
      store.messages.update(current.id, { delivery: 'replied', reply, endedBy: callId });
      return;
    }
    if (current) {
      endTurn(this.runtime, current.id, outcome, callId);
      return;
    }
    // The agent went on by itself, with no prompt: a Stop hook of the user's can make it.
    store.transaction(() => {
      const id = store.messages.add({ topicId: this.topicId, kind: 'prompt', origin: 'agent', text: '' });
      endTurn(this.runtime, id, outcome, callId);
    });
  }

  /** Returns the outage, if this is a failure that a sender's message should wait out. */
  failed(failure: ApiFailure): Outage | undefined {
    const outage = this.#outageOf(failure);
    const waits = (message: Message): boolean =>
      !!outage && message.origin === 'sender' && message.stopAsked !== 'end';
    const begun = this.#running().filter(({ delivery }) => delivery !== 'typed');
    for (const message of begun) {
      if (waits(message))
        this.#requeue(message, failure.kind === 'auth' ? 'the login had expired' : 'a usage limit');
      else
        endTurn(this.runtime, message.id, {
          status: 'failed',
          errorCode: failure.kind,
          errorMessage: failure.message,
        });
    }
    return begun.some(waits) ? outage : undefined;
  }

  /** The agent has stopped working, and no hook is coming. */
  stopped(): void {
    const { store } = this.runtime;
    for (const message of this.#running()) {
      const { id, delivery, turn } = message;
      if (delivery === 'typed') continue;
      if (message.stopAsked === 'resume') {
        this.#requeue(message, message.cutOff);
        continue;
      }
      // A message that was taken into another turn has had that turn's reply.
      const host = delivery === 'joined' ? store.messages.recentTurns(this.topicId, 0, 1)[0] : undefined;
      const reply = host?.turn === turn ? host.reply : null;
      endTurn(this.runtime, id, reply ? { status: 'answered', reply } : INTERRUPTED);
    }
  }

  /** Interrupts the turn in hand. A sender's message is then taken up again, and its agent is told the reason. */
  unstick(reason: string): void {
    const current = this.current();
    if (!current || current.stopAsked) return;
    this.runtime.store.messages.update(current.id, {
      stopAsked: current.origin === 'sender' ? 'resume' : 'end',
      cutOff: reason,
    });
  }

  cleared(): void {
    const { store } = this.runtime;
    const memoryAfter = store.messages.recentTurns(this.topicId, 0, 1)[0]?.seq ?? 0;
    store.transaction(() => {
      store.topics.forgetThrough(this.topicId, memoryAfter);
      store.sessions.update(this.topicId, { conversation: null, transcript: null, history: null });
      this.#endCommand('/clear', 'The conversation starts afresh.');
    });
  }

  compacted(): void {
    this.#endCommand('/compact', "The agent's context is compacted.");
  }

  /** The CLI has gone idle after a command without saying how it went, as one of them does after `/clear`. */
  commandEnded(): void {
    const command = this.sent();
    if (command?.kind !== 'cli-command') return;
    if (isCommand(command, '/clear')) this.cleared();
    const errorMessage = 'The CLI did not carry out the command. There may be too little to compact.';
    endTurn(this.runtime, command.id, { status: 'failed', errorCode: 'command_failed', errorMessage });
  }

  /** The pane has closed. Only a sender's message can be taken up again. */
  cutOff({ reason, death }: Closing): void {
    for (const message of this.#running()) {
      const deaths = message.deaths + Number(death);
      if (message.origin !== 'sender' || message.stopAsked === 'end') {
        endTurn(this.runtime, message.id, INTERRUPTED);
      } else if (deaths >= MAX_DEATHS) {
        const errorMessage = `The agent died ${deaths} times over this message, so it was given up.`;
        endTurn(this.runtime, message.id, { status: 'failed', errorCode: KEPT_DYING, errorMessage });
      } else {
        this.#requeue({ ...message, deaths }, message.delivery === 'typed' ? message.cutOff : reason);
      }
    }
  }

  #requeue({ id, deaths }: Message, cutOff: string | null): void {
    this.runtime.store.messages.update(id, {
      status: 'queued',
      delivery: null,
      turn: null,
      stopAsked: null,
      followUp: null,
      deaths,
      cutOff,
    });
  }

  #endCommand(name: string, reply: string): void {
    const command = this.sent();
    if (command && isCommand(command, name)) endTurn(this.runtime, command.id, { status: 'answered', reply });
  }

  #outageOf({ kind, message, resetsAt }: ApiFailure): Outage | undefined {
    const { title, loginCommand } =
      frameworks[(this.runtime.store.sessions.get(this.topicId) as Session).framework];
    if (kind === 'auth') {
      const cause = `${title} is not logged in, or its login has expired. Run \`${loginCommand}\`. It said: ${message}`;
      return { kind: 'logged-out', cause, provedByTurn: true };
    }
    if (kind !== 'quota') return undefined;
    return {
      kind: 'usage-limit',
      cause: `${title} is at its usage limit: ${message}`,
      resetsAt,
      provedByTurn: true,
    };
  }

  #running(): Message[] {
    return this.runtime.store.messages.running(this.topicId).filter(({ delivery }) => delivery !== 'replied');
  }
}

const isCommand = ({ kind, text }: Message, name: string): boolean =>
  kind === 'cli-command' && text.trim().toLowerCase().startsWith(name);
