/** The parts of an update that the bridge reads, whether it was polled or forwarded. */
import { z } from 'zod';
import type { Place } from '../../store/telegram.js';

const user = z.object({ id: z.int() });
const file = z.object({
  file_id: z.string(),
  file_size: z.number().optional(),
  file_name: z.string().optional(),
  mime_type: z.string().optional(),
});
const entities = z.array(z.object({ url: z.string().optional() })).optional();
const present = z.object({}).optional();

const contents = z.object({
  message_id: z.int(),
  text: z.string().optional(),
  caption: z.string().optional(),
  photo: z.array(file).optional(),
  document: file.optional(),
  audio: file.optional(),
  video: file.optional(),
  video_note: file.optional(),
  voice: file.optional(),
});

const message = contents.extend({
  date: z.number().default(0),
  chat: z.object({ id: z.int(), is_forum: z.boolean().optional() }),
  from: user.optional(),
  sender_chat: present,
  forward_origin: present,
  message_thread_id: z.int().optional(),
  is_topic_message: z.boolean().optional(),
  media_group_id: z.string().optional(),
  entities,
  caption_entities: entities,
  reply_to_message: contents.extend({ forum_topic_created: present }).optional(),
  quote: z.object({ text: z.string() }).optional(),
  migrate_to_chat_id: z.int().optional(),
  migrate_from_chat_id: z.int().optional(),
  sticker: present,
  location: present,
  contact: present,
  poll: present,
});

export const updateShape = z.object({
  update_id: z.int().nonnegative(),
  message: message.optional(),
  callback_query: z
    .object({ id: z.string(), from: user, data: z.string().default(''), message: message.optional() })
    .optional(),
});

export type Update = z.infer<typeof updateShape>;
export type ChatMessage = z.infer<typeof message>;
export type Press = NonNullable<Update['callback_query']>;
export type ChatFile = z.infer<typeof file> & { kind: string };

/** Plain reply threads have an id too, so only the flag makes a topic. */
export const placeOf = ({ chat, is_topic_message, message_thread_id = 0 }: ChatMessage): Place => ({
  chatId: chat.id,
  threadId: is_topic_message && !(chat.id < 0 && message_thread_id === 1) ? message_thread_id : 0,
});

export function fileIn(message: z.infer<typeof contents>): ChatFile | undefined {
  const { photo, document, audio, video, video_note, voice } = message;
  const files = {
    photo: photo?.at(-1),
    file: document,
    audio,
    video: video ?? video_note,
    'voice note': voice,
  };
  const [kind, found] = Object.entries(files).find(([, candidate]) => candidate) ?? [];
  return kind && found ? { ...found, kind } : undefined;
}

export const isUnreadable = ({ sticker, location, contact, poll }: ChatMessage): boolean =>
  Boolean(sticker ?? location ?? contact ?? poll);

/** As against a service message, such as "topic created". */
export const isFromPerson = (message: ChatMessage): boolean =>
  message.text !== undefined || fileIn(message) !== undefined || isUnreadable(message);

/** `/word@ourbot` is `/word`. Undefined if it names another bot. */
export function addressedText(text: string, botName: string): string | undefined {
  const [named, command, bot] = /^(\/\w+)@(\w+)(?=\s|$)/.exec(text) ?? [];
  if (!named) return text;
  return bot?.toLowerCase() === botName.toLowerCase() ? command + text.slice(named.length) : undefined;
}
