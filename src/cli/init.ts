/** `coppice init`: checks a bot token, writes it into config.json beside whatever is there, and gives a pairing code. */
import { chmodSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import type { UserFromGetMe } from 'grammy/types';
import { applyEdits, modify } from 'jsonc-parser';
import { z } from 'zod';
import { configFile } from '../app/config.js';
import { findHome, makeHome, readAddress } from '../app/home.js';
import { readJsonc } from '../app/jsonc.js';
import { describeIssues } from '../bridges/parse.js';
import { CODE_MINUTES, HomeFiles } from '../bridges/telegram/home-files.js';
import { botToken, telegramOptions, withToken } from '../bridges/telegram/settings.js';
import { Refusal } from '../policies/refusal.js';
import { absolutePath } from '../terminal/paths.js';
import { MANUAL, print } from './output.js';
import { withProgress } from './progress.js';

const EMPTY_CONFIG = `// Every key is optional. See ${MANUAL}configuration.md\n{}\n`;

export async function init(): Promise<void> {
  const home = findHome();
  // A config that is a link stays one.
  const file = absolutePath(home, configFile(home));
  const config = z
    .object({ telegram: telegramOptions.prefault({}) })
    .safeParse((existsSync(file) ? readJsonc(file) : undefined) ?? {});
  if (!config.success) throw new Refusal('bad_config', `${file}: ${describeIssues(config.error)}`);
  const known = withToken(config.data.telegram)?.token;

  print('To reach your agents from Telegram, send /newbot to @BotFather there. It gives you a token.');
  const pasted = await readHidden(
    `Paste the token, or press Enter to ${known ? 'keep the one you have' : 'skip'}: `,
  );
  if (pasted && !botToken.safeParse(pasted).success)
    throw new Refusal('bad_token', 'That is not a bot token, which looks like 123456:ABC-def.');
  const token = pasted || known;
  const me = token && (await withProgress('Asking Telegram', identify(token, config.data.telegram.apiRoot)));

  makeHome(home);
  if (pasted || !existsSync(file)) writeConfig(file, pasted);
  if (!token || !me)
    return print(`Telegram is not set up. Your config is ${file}. Next, run \`coppice start\`.`);

  const code = new HomeFiles(home, token).issueCode();
  const isRunning = readAddress(home) !== undefined;
  print(`The bot is @${me.username}. Your config is ${file}.\n`);
  if (!isRunning) print("Start coppice in your project's folder: coppice start");
  else if (token !== known) print('Have the daemon read its new config: coppice stop, then coppice start');
  print(`Send the bot this pairing code in a private chat: ${code}`);
  print(`Or open https://t.me/${me.username}?start=${code}`);
  print(`The code works once, for ${CODE_MINUTES} minutes, and lets its sender run your agents.\n`);
  print(advice(me));
}

async function identify(token: string, apiRoot: string): Promise<UserFromGetMe> {
  const { Bot, BotError } = await import('../bridges/telegram/bot.js');
  return new Bot({ token, apiRoot }).api.getMe().catch((error: Error) => {
    const cause =
      error instanceof BotError && error.code === 401 ? 'Telegram refuses that token (401).' : error.message;
    throw new Refusal('bad_token', `${cause} Nothing was changed.`);
  });
}

/** The first line of input, which a terminal does not echo. */
async function readHidden(question: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY });
  lines.on('SIGINT', () => process.exit(130));
  process.stdout.write(question);
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stdin.destroy();
  print('');
  return value.trim();
}

function writeConfig(file: string, token: string): void {
  const before = (existsSync(file) && new TextDecoder().decode(readFileSync(file))) || EMPTY_CONFIG;
  const formattingOptions = { insertSpaces: !/^\t/m.test(before), tabSize: 2 };
  const edits = token ? modify(before, ['telegram', 'token'], token, { formattingOptions }) : [];
  writeFileSync(`${file}.new`, applyEdits(before, edits), { mode: 0o600 });
  chmodSync(`${file}.new`, 0o600);
  renameSync(`${file}.new`, file);
}

function advice({ can_read_all_group_messages, has_topics_enabled }: UserFromGetMe): string {
  return [
    'Each chat is one conversation, and so is each topic of a group that has Topics switched on.',
    has_topics_enabled
      ? 'Your private chat with the bot has topics too.'
      : 'For topics in your private chat with the bot, switch them on in @BotFather.',
    can_read_all_group_messages
      ? 'Its privacy mode is off, so it sees every message in its groups. It acts only on those of paired users.'
      : 'Its privacy mode is on, so in a group it sees only commands and replies. Make it an admin there, or turn privacy off in @BotFather (/setprivacy) and add it again.',
  ].join('\n');
}
