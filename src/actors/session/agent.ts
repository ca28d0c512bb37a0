/** The effects of one topic's session: everything that its machine does to the pane and the store. */
import type { TurnSign } from '../../frameworks/framework.js';
import { frameworks } from '../../frameworks/index.js';
import type { Closing, Step } from '../../machines/session.js';
import type { Message } from '../../store/messages.js';
import type { Session } from '../../store/sessions.js';
import type { Scope } from '../../supervisors/index.js';
import type { PaneExit } from '../../terminal/index.js';
import { closeApproval } from '../approvals.js';
import { AgentPane } from '../pane/agent-pane.js';
import {
  awaitCalm,
  awaitPrompt,
  type Choice,
  chooseOption,
  emptyBox,
  interrupt,
  type Typing,
  typeText,
} from '../pane/keyboard.js';
import type { Runtime } from '../runtime.js';
import { HookListener, type Report } from './hook-listener.js';
import { launchAgent } from './launch.js';
import { isSamePlacement, wantedPlacement } from './placement.js';
import { composePrompt } from './prompt.js';
import { reviewReply } from './review.js';
import { TurnLog } from './turn-log.js';

/** A hook that its CLI has killed says nothing, so a held one is checked this often. */
const HELD_CALL_CHECK_MS = 500;
/** A CLI is quiet for an instant between a subagent's end and the turn that reports it. */
const SUBAGENT_REPORT_MS = 2000;

export class Agent {
  readonly #turns: TurnLog;
  #listener: HookListener | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly scope: Scope,
    private readonly topicId: number,
    private readonly report: (report: Report) => void,
  ) {
    this.#turns = new TurnLog(runtime, topicId);
  }

  nextStep(): Step {
    const { store } = this.runtime;
    const current = this.#turns.current();
    if (current?.stopAsked) return 'interrupt';
    const isBooted = this.#session.agentPid !== null;
    if (isBooted && store.approvals.open(this.topicId).length > 0) return 'approval';
    if (current) return 'turn';
    if (this.#turns.underReview()) return 'review';
    if (this.#turns.sent()) return 'type';
    if (!isSamePlacement(this.#session, wantedPlacement(this.runtime, this.topicId))) return 'reroute';
    return store.messages.nextQueued(this.topicId) ? 'type' : 'rest';
  }

  async launch(resume: boolean, signal: AbortSignal): Promise<{ booted: boolean }> {
    const { store, seats } = this.runtime;
    const recorded = store.sessions.get(this.topicId);
    if (recorded?.panePid) {
      seats.occupy(this.topicId);
      return { booted: recorded.agentPid !== null };
    }
    await this.closePane({ reason: 'your session was restarted', death: false }, signal);
    await seats.take(this.topicId, signal);
    return { booted: await launchAgent(this.runtime, this.topicId, resume, signal) };
  }

  watchPane(signal: AbortSignal): void {
    const { spool, pane, gate } = this.#hooks;
    const drain = this.scope.guard(() => signal.aborted || this.#drain());
    const onExit = (exit: PaneExit): void => {
      drain();
      if (!signal.aborted) this.report({ type: 'pane.exited', exit });
    };
    spool.watch(drain, signal);
    drain();
    gate.review();
    const pid = this.#session.panePid as number;
    this.runtime.terminal.watchExit({ id: pane.id, dir: pane.dir, pid }, this.scope.guard(onExit), signal);
  }

  async awaitPrompt(patient: boolean, signal: AbortSignal): Promise<void> {
    const { pane } = this.#hooks;
    const { panePid, agentPid } = this.#session;
    await awaitPrompt(pane, { booting: agentPid === null, patient }, signal);
    if (agentPid !== null) return;
    const found = await pane.findAgent(panePid as number);
    signal.throwIfAborted();
    this.runtime.store.sessions.update(this.topicId, { agentPid: found });
  }

  async typeNext(signal: AbortSignal): Promise<'prompt' | 'command'> {
    const { store } = this.runtime;
    const { messages } = store;
    const session = this.#session;
    const message = this.#turns.sent() ?? (messages.nextQueued(this.topicId) as Message);
    const sends = message.sends + (message.delivery === 'typed' ? 0 : 1);
    const text = await composePrompt(this.runtime, session, message);
    const notify = (notice: string): boolean => messages.update(message.id, { notice });
    if (session.history === 'lost')
      notify("The agent's conversation could not be resumed, so a new one has this topic's memory.");
    const typing: Typing = {
      text,
      key: `${message.id}-${sends}`,
      isHeld: () => this.runtime.takeovers.has(this.topicId),
      onHeld: () => this.report({ type: 'keyboard.held' }),
      onClearing: (draft) => notify(`This unsent draft was cleared from the terminal: ${draft}`),
      // A power cut ends the pane too, and then its transcript decides what is typed.
      onTyping: () =>
        store.lightly(() => messages.update(message.id, { status: 'running', delivery: 'typed', sends })),
    };
    await typeText(this.#hooks.pane, typing, signal);
    return message.kind === 'cli-command' ? 'command' : 'prompt';
  }

  async finishCommand(signal: AbortSignal): Promise<void> {
    await awaitCalm(this.#hooks.pane, signal);
    this.#drain();
    if (!signal.aborted) this.#turns.commandEnded();
  }

  watchTurn(signal: AbortSignal): void {
    const turn = this.#turns.current()?.turn;
    if (!turn) return;

    const onSign = (sign: TurnSign): void => {
      if (signal.aborted) return;
      if (sign.type !== 'failed') {
        this.report({ type: `agent.${sign.type}` });
      } else if (this.#turns.current()?.turn === turn) {
        const outage = this.#turns.failed(sign.failure);
        this.report(outage ? { type: 'outage.found', outage } : { type: 'turn.changed' });
      }
    };
    this.#watchSigns(turn, onSign, signal);
  }

  /** Closing the pane would end its subagents, so their seat is offered only once the CLI has stayed quiet. */
  offerSeat(signal: AbortSignal): void {
    const offer = (): void =>
      this.runtime.seats.offer(this.topicId, () => this.report({ type: 'session.hibernate' }), signal);
    let quiet: NodeJS.Timeout | undefined;
    const onSign = ({ type }: TurnSign): void => {
      clearTimeout(quiet);
      if (type === 'quiet') quiet = setTimeout(this.scope.guard(offer), SUBAGENT_REPORT_MS);
    };
    signal.addEventListener('abort', () => clearTimeout(quiet));
    if (this.#hooks.leftSubagents) this.#watchSigns('', onSign, signal);
    else offer();
  }

  async review(signal: AbortSignal): Promise<void> {
    await reviewReply(this.runtime, this.#turns.underReview() as Message, signal);
  }

  unstick(reason: string): void {
    this.#turns.unstick(reason);
  }

  async choose(choice: Choice): Promise<boolean> {
    const isFree = this.#listener && !this.runtime.takeovers.has(this.topicId);
    return isFree ? chooseOption(this.#hooks.pane, choice, this.scope.signal) : false;
  }

  watchApprovals(signal: AbortSignal): void {
    const check = setInterval(
      this.scope.guard(() => this.reviewApprovals()),
      HELD_CALL_CHECK_MS,
    );
    signal.addEventListener('abort', () => clearInterval(check));
  }

  withdrawRequests(): void {
    this.#hooks.gate.withdrawTurnRequests();
  }

  reviewApprovals(): void {
    this.#listener?.gate.review();
  }

  async pressEscape(signal: AbortSignal): Promise<void> {
    await interrupt(this.#hooks.pane, signal);
  }

  async closeQuietTurn(signal: AbortSignal): Promise<void> {
    const { pane, gate } = this.#hooks;
    const sight = await pane.look();
    if (!signal.aborted) this.#drain();
    if (signal.aborted || !sight || sight.state === 'busy') return;
    // An early Esc puts our prompt back in the box, where it would pass for a person's draft.
    const current = this.#turns.current();
    // It also takes the prompt out of the conversation, though not out of the transcript. So a message that is to
    // be taken up again must be sent again: "carry on" would reach an agent that has never seen it.
    const isTakenBack =
      sight.state === 'ready' && sight.draft !== '' && !sight.draft.includes('You were cut off');
    if (current?.stopAsked === 'resume' && isTakenBack && !current.followUp)
      this.runtime.store.messages.update(current.id, { cutOff: null });
    if (current?.origin === 'sender') await emptyBox(pane, signal);
    gate.withdrawTurnRequests();
    this.#turns.stopped();
  }

  async closePane(closing: Closing, signal: AbortSignal): Promise<void> {
    const { store, terminal } = this.runtime;
    if (!store.sessions.get(this.topicId)?.pane) return this.#turns.cutOff(closing);
    const listener = this.#hooks;
    await terminal.close(listener.pane.id);
    signal.throwIfAborted();
    // Only now can no more calls come, and the last of them may have ended the turn.
    listener.drain();
    store.transaction(() => {
      for (const { id } of store.approvals.open(this.topicId)) closeApproval(this.runtime, id, 'withdrawn');
      this.#turns.cutOff(closing);
      store.sessions.update(this.topicId, { pane: null, panePid: null, agentPid: null });
    });
    this.#listener = undefined;
    await listener.pane.removeFolder();
  }

  #watchSigns(turn: string, onSign: (sign: TurnSign) => void, signal: AbortSignal): void {
    const { framework, agentPid: pid, transcript } = this.#session;
    if (!pid || !transcript) return;
    const env = this.runtime.installations.environment(framework);
    frameworks[framework].watchTurn({ env, pid, turn, transcript }, this.scope.guard(onSign), signal);
  }

  #drain(): void {
    this.#hooks.drain().forEach(this.report);
  }

  get #session(): Session {
    return this.runtime.store.sessions.get(this.topicId) as Session;
  }

  get #hooks(): HookListener {
    if (!this.#listener) {
      const session = this.#session;
      const pane = new AgentPane(this.runtime, session.pane as string, frameworks[session.framework]);
      this.#listener = new HookListener(this.runtime, session, pane, this.#turns);
    }
    return this.#listener;
  }
}
