/**
 * One topic's agent: launches or adopts its pane, gives it one message at a time, and brings it back when it dies.
 *
 * The machine keeps no record of turns. After each change it surveys the store for its next step, so a session
 * that has just been restarted, or has adopted a pane, takes the same way as one that never stopped.
 */
import { and, assign, not, setup } from 'xstate';
import { type Outage, outageOf, retryDelay } from '../policies/outage.js';
import type { PaneExit } from '../terminal/index.js';
import { task, unprovided, watcher } from './effects.js';

/** The states that users see. */
export type Phase =
  'starting' | 'idle' | 'busy' | 'waiting' | 'degraded' | 'rerouting' | 'hibernating' | 'asleep';

/** What the store says is due. */
export type Step = 'interrupt' | 'approval' | 'turn' | 'review' | 'reroute' | 'type' | 'rest';

/** Why a pane is closed, in words for its agent. A `death` counts against the message that it had. */
export interface Closing {
  reason: string;
  death: boolean;
}

export interface SessionContext {
  phase: Phase | undefined;
  step: Step;
  /** Set from the moment it is found until it is proved over, through any tries between. */
  outage: Outage | undefined;
  outageTries: number;
  /** Exits since the agent last did anything useful. */
  exits: number;
  nudges: number;
  resumeFailed: boolean;
  closing: Closing;
}

export type SessionEvent =
  | { type: 'message.queued' }
  | { type: 'turn.changed' }
  | { type: 'model.answered' }
  | { type: 'agent.quiet' }
  | { type: 'agent.active' }
  | { type: 'agent.asking' }
  | { type: 'keyboard.held' }
  | { type: 'outage.found'; outage: Outage }
  | { type: 'pane.exited'; exit: PaneExit }
  | { type: 'session.restart' }
  | { type: 'session.hibernate' };

export type SessionEmitted =
  { type: Phase; from: Phase | undefined } | { type: 'exited'; exit: PaneExit } | { type: 'healed' };

const MAX_EXITS = 6;
const MAX_NUDGES = 10;

const wasSignalled = ({ lost, status = 0 }: PaneExit): boolean => lost || status > 128;

const session = setup({
  types: {
    context: {} as SessionContext,
    events: {} as SessionEvent,
    emitted: {} as SessionEmitted,
  },
  actors: {
    /** Adopts the recorded pane, or waits for a seat and opens one. */
    launch: task<{ booted: boolean }, { resume: boolean }>(),
    watchPane: watcher(),
    /** Waits for the input box. Unless it is `patient`, an unknown dialog is an outage. */
    awaitPrompt: task<void, { patient: boolean }>(),
    /** Types the next message, once. If that is already done, presses Enter where the box still holds it. */
    typeNext: task<'prompt' | 'command'>(),
    finishCommand: task(),
    watchTurn: watcher(),
    watchApprovals: watcher(),
    /** Done once the screen has stayed idle. */
    pressEscape: task(),
    /** Ends the turn with its reply, or queues it again with what a check has to say. */
    reviewReply: task(),
    closeQuietTurn: task(),
    offerSeat: watcher(),
    /** Ends the pane and what it started, and puts an unfinished message back in the queue. */
    closePane: task<void, Closing>(),
  },
  guards: {
    isDue: ({ context }, step: Step) => context.step === step,
    hasWork: (): boolean => unprovided(),
    isResuming: (): boolean => unprovided(),
    isDialog: (_, error: unknown) => outageOf(error).kind === 'dialog',
    isLoggedOut: ({ context }) => context.outage?.kind === 'logged-out',
    isFirstExit: ({ context }) => context.exits === 0,
    keepsExiting: ({ context }) => context.exits >= MAX_EXITS,
    outOfNudges: ({ context }) => context.nudges >= MAX_NUDGES,
    wasKilled: ({ event }) => event.type === 'pane.exited' && wasSignalled(event.exit),
    // Nobody wants the agent back if a person quit it, or the whole terminal went.
    wasDismissed: ({ event }) => event.type === 'pane.exited' && (event.exit.lost || event.exit.status === 0),
  },
  delays: {
    acknowledgement: 1500,
    /** A hook that ends the turn may still be on its way when the CLI goes quiet. */
    lateHook: 400,
    interruptDeadline: 5000,
    provedStable: 3000,
    backoff: ({ context }) =>
      context.outage ? retryDelay(context.outage, context.outageTries, Date.now()) : 0,
  },
  actions: {
    survey: assign({ step: (): Step => unprovided() }),
    releaseSeat: (): void => unprovided(),
    withdrawRequests: (): void => unprovided(),
    recordError: assign((_, error: unknown) => ({ outage: outageOf(error) })),
    closeBecause: assign((_, closing: Closing) => ({ closing })),
    blameExit: assign(({ event }) => {
      if (event.type !== 'pane.exited') return {};
      const { status, lastLines } = event.exit;
      const cause =
        `The agent exits as soon as it starts (status ${status ?? 'unknown'}).\n${lastLines}`.trim();
      return { outage: { kind: 'launch' as const, cause } };
    }),
  },
});

const enter = (phase: Phase) =>
  session.enqueueActions(({ context, enqueue }) => {
    if (context.phase === phase) return;
    enqueue.assign({ phase });
    enqueue.emit({ type: phase, from: context.phase });
  });

const heal = (proof: 'prompt' | 'model') =>
  session.enqueueActions(({ context: { outage }, enqueue }) => {
    if (!outage || (outage.provedByTurn && proof !== 'model')) return;
    enqueue.assign({ outage: undefined, outageTries: 0 });
    enqueue.emit({ type: 'healed' });
  });

const recordExit = session.enqueueActions(({ context, event, enqueue }) => {
  if (event.type !== 'pane.exited') return;
  enqueue.assign({ exits: context.exits + 1, closing: { reason: 'your process ended', death: true } });
  enqueue.emit({ type: 'exited', exit: event.exit });
});

const isDue = (step: Step) => ({ type: 'isDue', params: step }) as const;
const errorOf = ({ event }: { event: { error: unknown } }): unknown => event.error;
const recordError = { type: 'recordError', params: errorOf } as const;
const closeBecause = (reason: string, death = false) =>
  ({ type: 'closeBecause', params: { reason, death } }) as const;
const closePane = {
  src: 'closePane',
  input: ({ context }: { context: SessionContext }) => context.closing,
} as const;

/** A pane that shows a dialog is kept, so that a person can attach and answer it. */
const onOutage = [
  { guard: { type: 'isDialog', params: errorOf }, target: '#blocked', actions: recordError },
  { target: '#degraded', actions: recordError },
] as const;

export const sessionMachine = session.createMachine({
  id: 'session',
  context: {
    phase: undefined,
    step: 'rest',
    outage: undefined,
    outageTries: 0,
    exits: 0,
    nudges: 0,
    resumeFailed: false,
    closing: { reason: 'your session was restarted', death: false },
  },
  initial: 'starting',
  states: {
    starting: {
      id: 'starting',
      entry: [enter('starting'), closeBecause('your session was restarted')],
      invoke: {
        src: 'launch',
        input: ({ context }) => ({ resume: !context.resumeFailed }),
        onDone: [
          { guard: ({ event }) => event.output.booted, target: 'live.deciding' },
          { target: 'live.booting' },
        ],
        onError: { target: 'degraded', actions: recordError },
      },
    },

    live: {
      invoke: { src: 'watchPane' },
      on: {
        'pane.exited': [
          { guard: and(['wasDismissed', not('hasWork')]), target: 'hibernating', actions: recordExit },
          { guard: 'keepsExiting', target: 'degraded', actions: [recordExit, 'blameExit'] },
          { target: 'restarting', actions: recordExit },
        ],
        'outage.found': { target: 'degraded', actions: assign({ outage: ({ event }) => event.outage }) },
        'model.answered': { actions: [assign({ exits: 0 }), heal('model')] },
        'session.restart': 'restarting',
      },
      initial: 'booting',
      states: {
        booting: {
          invoke: { src: 'awaitPrompt', input: { patient: false }, onDone: 'ready', onError: onOutage },
          on: {
            'pane.exited': [
              { guard: and(['wasKilled', not('keepsExiting')]), target: '#restarting', actions: recordExit },
              {
                guard: and(['isResuming', not('wasKilled')]),
                target: '#restarting',
                actions: [recordExit, assign({ resumeFailed: true })],
              },
              { guard: 'isFirstExit', target: '#restarting', actions: recordExit },
              { target: '#degraded', actions: [recordExit, 'blameExit'] },
            ],
          },
        },
        blocked: {
          id: 'blocked',
          entry: ['survey', enter('degraded')],
          invoke: {
            src: 'awaitPrompt',
            input: { patient: true },
            onDone: 'ready',
            onError: { target: '#degraded', actions: recordError },
          },
          on: {
            'turn.changed': { target: 'blocked', reenter: true },
            'session.hibernate': { guard: not('hasWork'), target: '#hibernating' },
          },
          always: [
            { guard: isDue('reroute'), target: '#rerouting' },
            { guard: isDue('approval'), target: 'ready' },
          ],
        },
        ready: {
          entry: [assign({ resumeFailed: false, nudges: 0 }), heal('prompt')],
          always: 'deciding',
        },
        deciding: {
          id: 'deciding',
          entry: 'survey',
          always: [
            { guard: isDue('interrupt'), target: 'busy.interrupting' },
            { guard: isDue('approval'), target: 'busy.waiting' },
            { guard: isDue('turn'), target: 'busy.working' },
            { guard: isDue('review'), target: 'reviewing' },
            { guard: isDue('reroute'), target: '#rerouting' },
            { guard: isDue('type'), target: 'delivering' },
            { target: 'idle' },
          ],
        },
        idle: {
          entry: enter('idle'),
          invoke: { src: 'offerSeat' },
          after: { provedStable: { actions: assign({ exits: 0 }) } },
          on: {
            'message.queued': 'deciding',
            'turn.changed': 'deciding',
            'session.hibernate': '#hibernating',
          },
        },
        reviewing: {
          entry: enter('busy'),
          invoke: { src: 'reviewReply', onDone: 'deciding' },
          on: { 'turn.changed': 'deciding' },
        },
        delivering: {
          entry: [enter('busy'), assign({ nudges: 0 })],
          on: { 'turn.changed': 'deciding' },
          initial: 'typing',
          states: {
            typing: {
              invoke: {
                src: 'typeNext',
                onDone: [
                  { guard: ({ event }) => event.output === 'command', target: 'commanding' },
                  'confirming',
                ],
                onError: onOutage,
              },
              on: { 'keyboard.held': '.held' },
              initial: 'free',
              states: { free: {}, held: { entry: enter('waiting') } },
            },
            confirming: {
              entry: enter('busy'),
              after: {
                acknowledgement: [
                  {
                    guard: 'outOfNudges',
                    target: '#restarting',
                    actions: closeBecause('your process did not take the message', true),
                  },
                  { target: 'typing', actions: assign({ nudges: ({ context }) => context.nudges + 1 }) },
                ],
              },
            },
            commanding: { entry: enter('busy'), invoke: { src: 'finishCommand', onDone: '#deciding' } },
          },
        },
        busy: {
          invoke: { src: 'watchTurn' },
          on: { 'turn.changed': 'deciding', 'agent.quiet': '.settling' },
          initial: 'working',
          states: {
            working: { entry: enter('busy') },
            waiting: {
              entry: enter('waiting'),
              invoke: { src: 'watchApprovals' },
              on: { 'agent.asking': '.dialogShown' },
              initial: 'asked',
              states: {
                asked: {},
                dialogShown: { on: { 'agent.active': 'dialogGone' } },
                // A person has answered in the terminal, which the CLI does not tell its hook.
                dialogGone: { after: { lateHook: { actions: 'withdrawRequests' } } },
              },
            },
            interrupting: {
              entry: enter('busy'),
              invoke: { src: 'pressEscape', onDone: 'closing' },
              after: { interruptDeadline: '#restarting' },
            },
            settling: {
              after: { lateHook: 'closing' },
              on: { 'agent.active': '#deciding', 'agent.asking': '#deciding' },
            },
            closing: { invoke: { src: 'closeQuietTurn', onDone: '#deciding' }, on: { 'agent.quiet': {} } },
          },
        },
      },
    },

    restarting: { id: 'restarting', entry: enter('starting'), invoke: { ...closePane, onDone: 'starting' } },
    rerouting: { id: 'rerouting', entry: enter('rerouting'), invoke: { ...closePane, onDone: 'starting' } },

    degraded: {
      id: 'degraded',
      initial: 'closing',
      states: {
        closing: { invoke: { ...closePane, onDone: { target: 'backingOff', actions: 'releaseSeat' } } },
        backingOff: {
          entry: enter('degraded'),
          exit: assign({
            outageTries: ({ context }) => context.outageTries + 1,
            exits: 0,
            resumeFailed: false,
          }),
          after: { backoff: '#paneless' },
          on: {
            // Whoever has just logged in will write again, and should not wait out the backoff.
            'message.queued': { guard: 'isLoggedOut', target: '#paneless' },
            'turn.changed': '#paneless',
            'session.restart': '#starting',
          },
        },
      },
    },

    hibernating: {
      id: 'hibernating',
      entry: enter('hibernating'),
      invoke: { ...closePane, onDone: { target: 'paneless', actions: 'releaseSeat' } },
    },
    paneless: { id: 'paneless', always: [{ guard: 'hasWork', target: 'starting' }, 'asleep'] },
    asleep: { type: 'final', entry: enter('asleep') },
  },
});
