/** Words a group of chat messages for the agent: the quote, the text, and the files, saved where it may read them. */
import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { filesOf } from '../../actors/session/placement.js';
import { Refusal } from '../../policies/refusal.js';
import { BotError } from './bot.js';
import type { Bridge } from './bridge.js';
import type { Arrival } from './gathering.js';
import { type ChatFile, type ChatMessage, fileIn } from './update.js';

const DOWNLOAD_RETRIES_MS = [500, 2000];
const TRANSCRIPTION_TIMEOUT_MS = 120_000;
const EXTENSIONS: Record<string, string> = { photo: 'jpg', 'voice note': 'ogg', video: 'mp4', audio: 'mp3' };

export interface Prompt {
  text: string;
  /** What went wrong with its files, for the sender. */
  faults: string[];
}

export async function composePrompt(
  bridge: Bridge,
  topicId: number,
  group: Arrival[],
  words: string,
): Promise<Prompt> {
  const messages = group.map(({ message }) => message);
  const [first] = messages as [ChatMessage];
  const replied = first.reply_to_message?.forum_topic_created ? undefined : first.reply_to_message;
  const quote = first.quote?.text ?? replied?.text ?? replied?.caption;
  const hiddenLinks = messages
    .flatMap(({ entities, caption_entities }) => entities ?? caption_entities ?? [])
    .flatMap(({ url }) => url ?? []);

  const faults: string[] = [];
  const files = await Promise.all(
    [...(replied ? [replied] : []), ...messages].map(async (message) => {
      const file = fileIn(message);
      const prefix = `${group[0]?.updateId}-${message.message_id}`;
      return file
        ? describeFile(bridge, file, join(filesOf(bridge.runtime, topicId), nameOf(prefix, file)), faults)
        : '';
    }),
  );
  const hasContent = words !== '' || files.some(Boolean);
  const paragraphs = [
    quote && `In reply to:\n${quote.replace(/^/gm, '> ')}`,
    first.forward_origin && 'Forwarded from someone else:',
    words,
    hiddenLinks.length > 0 && `Links in the message: ${hiddenLinks.join(' ')}`,
    ...files,
  ];
  return { text: hasContent ? paragraphs.filter(Boolean).join('\n\n') : '', faults };
}

/** The sender's name for a file is kept only as far as it is harmless in a path and in a prompt. */
function nameOf(prefix: string, { kind, file_name }: ChatFile): string {
  const name = file_name ?? `${kind}.${EXTENSIONS[kind] ?? 'bin'}`;
  return `${prefix}-${name.replace(/[^\w.-]+/g, '_').slice(-100)}`;
}

async function describeFile(bridge: Bridge, file: ChatFile, path: string, faults: string[]): Promise<string> {
  try {
    const data = await download(bridge, file);
    await mkdir(join(path, '..'), { recursive: true, mode: 0o700 });
    await writeFile(path, data, { mode: 0o600, flush: true });
  } catch (error) {
    faults.push(
      `The ${file.kind} could not be fetched, so the agent does not have it. ${(error as Error).message}`,
    );
    return '';
  }
  const saved = `(Attached ${file.kind}: \`${path}\`)`;
  if (file.kind !== 'voice note') return saved;
  try {
    return `${await transcribe(bridge, path)}\n${saved}`;
  } catch (error) {
    faults.push(
      `The voice note was not transcribed, so the agent has only its file. ${(error as Error).message}`,
    );
    return saved;
  }
}

async function download({ bot, scope }: Bridge, { file_id, file_size }: ChatFile): Promise<Buffer> {
  for (const delay of DOWNLOAD_RETRIES_MS) {
    try {
      return await bot.download(file_id, file_size);
    } catch (error) {
      if (!(error instanceof BotError) || error.code === 400) throw error;
      await pause(error.retryAfterMs ?? delay, undefined, { signal: scope.signal });
    }
  }
  return bot.download(file_id, file_size);
}

async function transcribe({ options, scope }: Bridge, path: string): Promise<string> {
  const [program, ...given] = options.transcribe ?? [];
  if (!program) throw new Refusal('no_transcriber', 'Set telegram.transcribe in config.json.');
  const args = (given.some((arg) => arg.includes('{file}')) ? given : [...given, '{file}']).map((arg) =>
    arg.replaceAll('{file}', () => path),
  );
  const { COPPICE_TELEGRAM_TOKEN: _, ...env } = process.env;
  const limits = { timeout: TRANSCRIPTION_TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: 256 * 1024 } as const;
  const { stdout } = await promisify(execFile)(program, args, { env, signal: scope.signal, ...limits }).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw new Refusal('transcription_failed', `telegram.transcribe failed (${code ?? 'it was stopped'}).`);
    },
  );
  if (!stdout.trim()) throw new Refusal('transcription_failed', 'telegram.transcribe printed nothing.');
  return stdout.trim();
}
