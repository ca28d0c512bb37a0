import type { Runtime } from '../../actors/runtime.js';
import type { TelegramStore } from '../../store/telegram.js';
import type { Scope } from '../../supervisors/index.js';
import type { Bot } from './bot.js';
import type { HomeFiles } from './home-files.js';
import type { BotOptions } from './settings.js';

/** What the pieces of one running bridge share. */
export interface Bridge {
  runtime: Runtime;
  scope: Scope;
  options: BotOptions;
  bot: Bot;
  tables: TelegramStore;
  files: HomeFiles;
  /** The chats that have been seen to be forums. */
  forums: Set<number>;
}
