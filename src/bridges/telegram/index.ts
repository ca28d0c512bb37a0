/** The Telegram bridge. It starts at once and connects in the background: Telegram being away is only a state. */
import { setTimeout as pause } from 'node:timers/promises';
import { bind, within } from '../../actors/binding.js';
import { reportHealth } from '../../actors/report-health.js';
import type { Scope } from '../../supervisors/index.js';
import { ApprovalCards } from './approvals.js';
import { Bot } from './bot.js';
import type { Bridge } from './bridge.js';
import { Handler } from './handler.js';
import { Intake } from './intake.js';
import { registerMenu } from './menu.js';
import { usersOf } from './people.js';
import { poller } from './poller.js';
import { showProgress } from './progress.js';
import { relayReplies } from './replies.js';
import { Sender } from './sender.js';
import type { Update } from './update.js';

/** A send that is cut off has an unknown outcome, so a stop gives those under way this long. */
const SEND_GRACE_MS = 3000;

export function startBridge(scope: Scope, given: Omit<Bridge, 'scope' | 'bot' | 'forums'>): void {
  const { runtime, options, files } = given;
  const { bus, log } = runtime;
  // An earlier run of the bridge may have ended while it was degraded.
  for (const part of ['telegram', 'telegram-outbox']) reportHealth(runtime, part, undefined);
  const calls = new AbortController();
  const bridge: Bridge = { ...given, scope, bot: new Bot(options, calls.signal), forums: new Set() };
  const sender = new Sender(bridge);
  scope.defer(async () => {
    await Promise.race([sender.settled(), pause(SEND_GRACE_MS, undefined, { ref: false })]);
    calls.abort();
  });

  const cards = new ApprovalCards(bridge, sender);
  sender.onCardsChanged = () => cards.reconcile();
  relayReplies(bridge, sender);
  showProgress(bridge, sender);
  cards.reconcile();
  sender.pump();

  const intake = new Intake(bridge, sender);
  const takeHeld = (): void => {
    const held = files.held();
    intake.commit(held);
    files.release(held);
  };
  takeHeld();
  bus.serve('telegram.take-held', takeHeld, within(scope));
  const commit = (updates: Update[]): void =>
    intake.commit(updates.map((update) => ({ update, receivedAt: Date.now() })));

  let hasMenu = false;
  const connected = (botName: string): void => {
    intake.open(new Handler(bridge, sender, cards, botName));
    if (hasMenu) return;
    hasMenu = true;
    registerMenu(bridge.bot).catch(({ message }: Error) => {
      hasMenu = false;
      log.warn({ cause: message }, "Telegram's command menu was not set");
    });
  };
  bind(scope, bus, poller(bridge.bot, { connected, commit }), { prefix: 'telegram' });
  if (usersOf(bridge).length === 0)
    log.warn('Nobody is paired with the Telegram bot yet. `coppice init` gives a code.');
}
