/** Works out what to type for a message: the text itself, or "carry on" if the agent has already had it. */
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Framework } from '../../frameworks/framework.js';
import { frameworks } from '../../frameworks/index.js';
import { cleanInput } from '../../frameworks/input.js';
import { ATTACHMENT_HINT } from '../../policies/attachments.js';
import { type CommandLine, parseCommandLine } from '../../policies/command-line.js';
import {
  briefingText,
  carryOnText,
  exactCopyNote,
  MEMORY_MESSAGES,
  tagOf,
  tagsIn,
} from '../../policies/prompts.js';
import type { Message } from '../../store/messages.js';
import type { Session } from '../../store/sessions.js';
import type { Runtime } from '../runtime.js';
import { filesOf } from './placement.js';
import { KEPT_DYING } from './turn-log.js';

const MAX_PASTED_CHARACTERS = 400_000;

/** Our last prompts in a conversation, each by its tag, and whether a reply followed it. */
type Recall = Map<string, boolean>;

export async function composePrompt(runtime: Runtime, session: Session, message: Message): Promise<string> {
  const framework = frameworks[session.framework];
  if (message.kind === 'cli-command') return commandLine(runtime, framework, message);
  const tag = tagOf(message.id);
  const { memoryAfter, summary, reminder } = runtime.store.topics.get(message.topicId);
  const { history, transcript } = session;
  const { followUp, cutOff } = message;
  const isNew = history === 'none' || history === 'lost';

  // A kill can fall between a hook and the CLI's own write, so only the transcript shows what the agent knows.
  const isInDoubt = history !== null || cutOff !== null;
  const recall = isInDoubt ? await readRecall(framework, isNew ? null : transcript) : undefined;
  const hasHadIt = recall ? recall.has(tag) : followUp !== null;
  if (hasHadIt)
    return `${tag} ${cleanInput(framework, followUp ?? carryOnText(cutOff ?? 'your process ended'))}`;

  const turns = recall
    ? runtime.store.messages.recentTurns(message.topicId, memoryAfter, MEMORY_MESSAGES)
    : [];
  const lastRecalled = turns.findLastIndex(
    ({ id, seq, status }) =>
      seq <= session.knownThrough ||
      (status === 'answered' ? recall?.get(tagOf(id)) : recall?.has(tagOf(id))),
  );
  // Only a chat can show an attachment, so an agent hears of them when its talk turns to one.
  const isFromChat = (it: Message | undefined): boolean => it?.user?.startsWith('telegram:') === true;
  const needsHint =
    isFromChat(message) &&
    (history !== null ||
      reminder !== null ||
      !isFromChat(runtime.store.messages.recentTurns(message.topicId, memoryAfter, 1)[0]));
  const briefing = briefingText({
    summary: isNew ? summary : null,
    exchanges: turns
      .slice(lastRecalled + 1)
      .filter(({ origin, errorCode }) => errorCode !== KEPT_DYING && (isNew || origin === 'sender')),
    abandoned: !isNew && turns.at(-1)?.errorCode === KEPT_DYING,
    cutOff,
    reminder: [reminder, needsHint && ATTACHMENT_HINT].filter(Boolean).join('\n') || null,
  });
  return `${tag} ${cleanInput(framework, briefing)}${await body(runtime, framework, message)}`;
}

function commandLine({ store }: Runtime, framework: Framework, { id, text }: Message): string {
  const { name, argument } = parseCommandLine(text) as CommandLine;
  if (!argument) return `/${name}`;
  if (framework.steersCompaction) return cleanInput(framework, `/${name} ${argument}`);
  store.messages.update(id, {
    notice: `${framework.title} cannot be told what to keep, and chose for itself.`,
  });
  return `/${name}`;
}

async function body(runtime: Runtime, framework: Framework, { id, topicId, text }: Message): Promise<string> {
  const isCut = text.length > MAX_PASTED_CHARACTERS;
  const cleaned = cleanInput(framework, text.slice(0, MAX_PASTED_CHARACTERS)).trimEnd();
  if (!isCut && cleaned === text.trimEnd()) return cleaned;

  const folder = filesOf(runtime, topicId);
  const path = join(folder, `${id}.txt`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, text, { mode: 0o600 });
  return cleaned + exactCopyNote(path, isCut);
}

/** Reads back only as far as the last prompt that was answered: all before it is known to the agent too. */
async function readRecall(framework: Framework, transcript: string | null): Promise<Recall> {
  const recall: Recall = new Map();
  if (!transcript || !existsSync(transcript)) return recall;
  let isAnswered: boolean | undefined;
  for await (const entry of framework.readHistory(transcript, 'newest-first')) {
    isAnswered ??= entry.type === 'reply';
    const tag = entry.type === 'prompt' && tagsIn(entry.text)[0];
    if (!tag) continue;
    if (!recall.has(tag)) recall.set(tag, isAnswered);
    if (recall.get(tag)) break;
    isAnswered = undefined;
  }
  return recall;
}
