/**
 * The bridge while the daemon cannot start. It tells the owner, answers `/lifeline`, and holds every other update
 * on disk for the daemon. It opens no store, and its own words are sent at most once.
 */
import { setTimeout as pause } from 'node:timers/promises';
import { createActor } from 'xstate';
import { parseCommandLine } from '../../policies/command-line.js';
import { LIFELINE_VERBS, type LifelineVerb } from '../../policies/revival.js';
import { plain, split } from '../../policies/rich-text.js';
import { freeAt, spend } from '../../policies/send-budget.js';
import type { Place } from '../../store/telegram.js';
import { addressOf, Bot, type BotError } from './bot.js';
import { HomeFiles } from './home-files.js';
import { isFromUser, ownersPlace, usersOf } from './people.js';
import { poller } from './poller.js';
import type { BotOptions } from './settings.js';
import { addressedText, isFromPerson, placeOf, type Update } from './update.js';

const USAGE = `Use /lifeline ${LIFELINE_VERBS.join(', ')}.`;
const KEPT = `coppice is down. What you send is kept, and will be answered when it is back. ${USAGE}`;

export interface Lifeline {
  ask(verb: LifelineVerb): Promise<string>;
  warn(cause: string): void;
}

/** Returns the function that stops it, which resolves once what was being said has been sent. */
export function startRescue(home: string, options: BotOptions, lifeline: Lifeline): () => Promise<void> {
  const bot = new Bot(options);
  const people = { options, files: new HomeFiles(home, options.token) };
  const told = new Set<string>();
  let botName = '';

  // It says little, so one budget for all chats, the strictest, will do.
  const limits = Object.values(options.limits);
  const budget = { pausedUntil: 0, sentAt: [] as number[] };
  let sending = Promise.resolve();
  const say = (place: Place, text: string): void => {
    for (const part of split(plain(text))) {
      sending = sending.then(async () => {
        await pause(Math.max(0, freeAt(budget, limits) - Date.now()));
        await bot.api.raw.sendMessage({ ...addressOf(place), text: part.text }).catch((error: BotError) => {
          budget.pausedUntil = Date.now() + (error.retryAfterMs ?? 0);
          lifeline.warn(error.message);
        });
        budget.sentAt = spend(budget.sentAt, limits, Date.now());
      });
    }
  };
  const relay = (place: Place, verb: LifelineVerb, opening = ''): void =>
    void lifeline.ask(verb).then(
      (answer) => say(place, opening + answer),
      ({ message }: Error) => say(place, message),
    );

  const take = (update: Update): void => {
    const { message, callback_query: press } = update;
    if (press && usersOf(people).includes(press.from.id)) {
      people.files.hold(update);
      bot.api
        .answerCallbackQuery(press.id, { text: 'coppice is down. Your answer is kept.' })
        .catch(() => {});
    }
    if (!message) return;
    if (message.migrate_to_chat_id ?? message.migrate_from_chat_id) people.files.hold(update);
    if (!isFromPerson(message)) return;
    const place = placeOf(message);
    if (people.files.pair(message)) say(place, `Paired. ${KEPT}`);
    else if (isFromUser(people, message)) answer(update, place, message.forward_origin ? '' : message.text);
  };

  const answer = (update: Update, place: Place, text = ''): void => {
    const line = parseCommandLine(addressedText(text, botName) ?? '');
    if (line?.name !== 'lifeline' && line?.name !== 'restart') {
      const key = JSON.stringify(place);
      if (people.files.hold(update) && !told.has(key)) say(place, KEPT);
      told.add(key);
      return;
    }
    // Its id alone is held, so that neither we nor the daemon act on it again.
    if (!people.files.hold({ update_id: update.update_id })) return;
    const word = line.name === 'restart' ? 'restart' : line.argument.toLowerCase() || 'status';
    const verb = LIFELINE_VERBS.find((known) => known === word);
    if (verb) relay(place, verb);
    else say(place, USAGE);
  };

  const connected = (name: string): void => {
    const owner = ownersPlace(people);
    if (owner && !botName) relay(owner, 'status', `${KEPT}\n\n`);
    botName = name;
  };
  const actor = createActor(poller(bot, { connected, commit: (updates) => updates.forEach(take) }));
  actor.on('degraded', ({ cause }) => lifeline.warn(cause));
  actor.start();
  return () => {
    actor.stop();
    return sending;
  };
}
