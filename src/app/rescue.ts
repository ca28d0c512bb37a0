/** The process that the lifeline runs while the daemon is down for long: the Telegram bridge, and nothing else. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { parse } from 'jsonc-parser';
import { telegramOptions, withToken } from '../bridges/telegram/settings.js';
import { findHome } from './home.js';
import { askLifeline, joinLifeline } from './lifeline/client.js';

const LAST_WORDS_MS = 2000;

let stop = async (): Promise<void> => {};
joinLifeline(() => void Promise.race([stop(), pause(LAST_WORDS_MS)]).then(() => process.exit(0)));

// The config may be the very thing that is broken, so only the keys that reach the owner are read, and leniently.
const home = findHome();
const file = join(home, 'config.json');
const text = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
const { token, apiRoot, allowedUsers } = parse(text)?.telegram ?? {};
const written = telegramOptions.safeParse({ token, apiRoot, allowedUsers }).data;
const options = written && withToken(written);
if (!options || process.env.COPPICE_ROLE === 'worker') process.exit(0);

const { startRescue } = await import('../bridges/telegram/rescue.js');
stop = startRescue(home, options, { ask: askLifeline, warn: (cause) => console.error(`Rescue: ${cause}`) });
