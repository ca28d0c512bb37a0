// A strict double of Telegram's Bot API, on loopback. It refuses what the documented service refuses, and lists
// in `violations` every call that a correct bot would not have made.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

export const LIMITS = {
  chat: { messages: 1, perMs: 1000 },
  group: { messages: 20, perMs: 60_000 },
  bot: { messages: 30, perMs: 1000 },
};
export const OWNER = 4242;

const MB = 1024 * 1024;
const METERED = ['sendMessage', 'sendDocument', 'editMessageText'];
const EMPHASES = ['bold', 'italic', 'underline', 'strikethrough', 'spoiler'];

export const apiError = (error_code, description, parameters) => ({
  ok: false,
  error_code,
  description,
  parameters,
});
const violation = (description) => ({ ...apiError(400, `Bad Request: ${description}`), isViolation: true });

export class BotApi extends EventEmitter {
  token = '7001:made-up_TOKEN-for-the-double';
  me = {
    id: 7001,
    is_bot: true,
    first_name: 'Test',
    username: 'CoppiceBot',
    can_read_all_group_messages: false,
  };
  /** Every call, as `{method, params, at}`. */
  calls = [];
  /** What the bot has sent, as it now stands. */
  messages = [];
  violations = [];
  /** The command menus, by scope. */
  menus = {};
  /** The updates that no poll has confirmed. */
  pending = [];
  #nextId = 1;
  #hooks = [];
  #files = new Map();
  #presses = new Map();
  #deletedTopics = new Set();
  #migrated = new Map();
  #metered = [];
  #pausedUntil = new Map();
  #poll;

  /** `speed` shortens the flood limits' windows, for a bot that is configured with `settings`. */
  static async start({ speed = 1 } = {}) {
    const api = new BotApi().setMaxListeners(0);
    const scaled = ([name, { messages, perMs }]) => [name, { messages, perMs: Math.ceil(perMs / speed) }];
    api.limits = Object.fromEntries(Object.entries(LIMITS).map(scaled));
    api.server = createServer((request, response) =>
      api.#serve(request, response).catch(() => response.destroy()),
    );
    api.server.keepAliveTimeout = 0;
    await once(api.server.listen(0, '127.0.0.1'), 'listening');
    api.url = `http://127.0.0.1:${api.server.address().port}`;
    api.settings = { token: api.token, apiRoot: api.url, allowedUsers: [OWNER], limits: api.limits };
    return api;
  }

  async close() {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  /** An update with a message from `place`: `{chat, thread, user}`. Nothing is delivered yet. */
  compose({ chat, thread, user = OWNER }, contents) {
    const message = {
      message_id: ++this.#nextId,
      date: Math.floor(Date.now() / 1000),
      chat: {
        id: chat,
        type: chat < 0 ? 'supergroup' : 'private',
        ...(thread && chat < 0 && { is_forum: true }),
      },
      from: { id: user, is_bot: false, first_name: 'Someone' },
      ...(thread && {
        message_thread_id: thread,
        is_topic_message: true,
        reply_to_message: { message_id: thread, forum_topic_created: { name: 'A topic' } },
      }),
      ...(typeof contents === 'string' ? { text: contents } : contents),
    };
    return { update_id: this.#nextId, message };
  }

  deliver(update) {
    this.pending.push(update);
    this.#poll?.wake();
    return update;
  }

  write(place, contents) {
    return this.deliver(this.compose(place, contents));
  }

  /** Presses a button of one of `messages`, and resolves with the bot's answer to the press. */
  press({ message_id, chat_id, buttons }, label, user = OWNER) {
    const id = String(++this.#nextId);
    const data = buttons.find(({ text }) => text === label).callback_data;
    const message = { message_id, date: 1, chat: { id: chat_id } };
    this.deliver({ update_id: this.#nextId, callback_query: { id, from: { id: user }, data, message } });
    return new Promise((resolve) => this.#presses.set(id, resolve));
  }

  /** A file as a message names it. */
  file(content, details) {
    const file_id = `file${++this.#nextId}`;
    this.#files.set(file_id, Buffer.from(content));
    return { file_id, file_size: Buffer.byteLength(content), ...details };
  }

  deleteTopic({ chat, thread }) {
    this.#deletedTopics.add(`${chat}:${thread}`);
  }

  migrate(from, to) {
    this.#migrated.set(from, to);
  }

  /**
   * Interferes with the next `times` calls that `match(method, params)` accepts; a download's method is `file`.
   * `outcome`, or what it resolves with if it is a function, is an `apiError`, `drop` (hang up without acting),
   * `lose` (act, then hang up), or nothing.
   */
  intercept(match, outcome, times = 1) {
    this.#hooks.push({ match, outcome, times });
  }

  /** The bot's messages in a place. */
  in({ chat, thread }) {
    return this.messages.filter(
      ({ chat_id, message_thread_id }) => chat_id === chat && message_thread_id === thread,
    );
  }

  async #serve(request, response) {
    const [, isFile, token, name] = /^\/(file\/)?bot([^/]+)\/(.+)$/.exec(request.url);
    const method = isFile ? 'file' : name;
    const params = isFile ? { file_id: name } : await paramsOf(request);
    this.calls.push({ method, params, at: Date.now() });
    const hook = this.#hooks.find(({ match, times }) => times > 0 && match(method, params));
    if (hook) hook.times--;
    const outcome = await (typeof hook?.outcome === 'function' ? hook.outcome() : hook?.outcome);
    if (outcome === 'drop') return response.destroy();

    let answer = token === this.token ? outcome : apiError(401, 'Unauthorized');
    if (!answer?.error_code && isFile) return response.end(this.#files.get(name));
    if (!answer?.error_code) answer = await this.#act(method, params, response);
    if (answer.isViolation) this.violations.push(`${method}: ${answer.description}`);
    const wait = answer.parameters?.retry_after;
    if (wait) this.#pausedUntil.set(params.chat_id, Date.now() + wait * 1000);
    if (outcome === 'lose') return response.destroy();
    response
      .writeHead(answer.error_code ?? 200, { 'content-type': 'application/json' })
      .end(JSON.stringify(answer));
  }

  async #act(method, params, response) {
    try {
      if (!this[method]) throw violation('there is no such method');
      if (params.chat_id !== undefined) this.#checkPlace(method, params);
      if (METERED.includes(method)) this.#meter(params.chat_id);
      return { ok: true, result: await this[method](params, response) };
    } catch (refusal) {
      return refusal instanceof Error ? violation(refusal.message) : refusal;
    }
  }

  #checkPlace(method, { chat_id, message_thread_id: thread }) {
    const migrate_to_chat_id = this.#migrated.get(chat_id);
    if (migrate_to_chat_id)
      throw apiError(400, 'Bad Request: group chat was upgraded to a supergroup chat', {
        migrate_to_chat_id,
      });
    if (thread === 1 && method !== 'sendChatAction') throw violation('message thread not found');
    if (this.#deletedTopics.has(`${chat_id}:${thread}`))
      throw apiError(400, 'Bad Request: message thread not found');
  }

  #meter(chat) {
    const at = Date.now();
    const ofChat = this.#metered.filter((call) => call.chat === chat);
    const isSpent = (calls, { messages, perMs }) =>
      calls.filter((call) => call.at > at - perMs).length >= messages;
    if (
      at < this.#pausedUntil.get(chat) ||
      isSpent(ofChat, this.limits.chat) ||
      (chat < 0 && isSpent(ofChat, this.limits.group)) ||
      isSpent(this.#metered, this.limits.bot)
    )
      throw { ...apiError(429, 'Too Many Requests: retry after 1', { retry_after: 1 }), isViolation: true };
    this.#metered.push({ chat, at });
  }

  #post(params) {
    const message = { ...params, buttons: buttonsOf(params), message_id: ++this.#nextId, at: Date.now() };
    this.messages.push(message);
    this.emit('message', message);
    return { message_id: message.message_id, chat: { id: params.chat_id } };
  }

  #find({ chat_id, message_id }) {
    const message = this.messages.find((it) => it.chat_id === chat_id && it.message_id === message_id);
    if (!message || message.isDeleted) throw apiError(400, 'Bad Request: message not found');
    return message;
  }

  getMe() {
    return this.me;
  }

  async getUpdates({ offset = 0, timeout = 0, limit = 100, allowed_updates }, response) {
    if (offset < 0) throw violation('a negative offset discards the backlog');
    if (!allowed_updates) throw violation('allowed_updates is remembered, and so must be passed');
    this.#poll?.end(apiError(409, 'Conflict: terminated by other getUpdates request'));
    const confirmed = this.pending.findLastIndex((update) => update.wasFetched && update.update_id < offset);
    this.pending.splice(0, confirmed + 1);
    if (this.pending.length === 0) {
      let timer;
      await new Promise((wake, end) => {
        this.#poll = { wake, end };
        timer = setTimeout(wake, Math.min(timeout, 50) * 1000);
        response.once('close', wake);
      }).finally(() => clearTimeout(timer));
    }
    const batch = this.pending.splice(0, limit).map(({ wasFetched: _, ...update }) => update);
    this.pending.unshift(...batch.map((update) => ({ ...update, wasFetched: true })));
    return batch;
  }

  sendMessage(params) {
    checkText(params);
    return this.#post(params);
  }

  async sendDocument({ document, ...params }) {
    if (document.size === 0 || document.size > 50 * MB) throw violation('the file is empty or too big');
    return this.#post({ ...params, document: { name: document.name, content: await document.text() } });
  }

  editMessageText(params) {
    checkText(params);
    const message = this.#find(params);
    const edited = { text: params.text, entities: params.entities, buttons: buttonsOf(params) };
    if (
      Object.entries(edited).every(([key, value]) => JSON.stringify(message[key]) === JSON.stringify(value))
    )
      throw apiError(400, 'Bad Request: message is not modified');
    Object.assign(message, edited);
    return true;
  }

  deleteMessage(params) {
    this.#find(params).isDeleted = true;
    return true;
  }

  sendChatAction() {
    return true;
  }

  answerCallbackQuery({ callback_query_id: id, text = '' }) {
    if (text.length > 200) throw violation('MESSAGE_TOO_LONG');
    if (!this.#presses.has(id)) throw apiError(400, 'Bad Request: query is too old');
    this.#presses.get(id)(text);
    return this.#presses.delete(id);
  }

  getFile({ file_id }) {
    if (!this.#files.has(file_id)) throw apiError(400, 'Bad Request: invalid file_id');
    if (this.#files.get(file_id).length > 20 * MB) throw apiError(400, 'Bad Request: file is too big');
    return { file_id, file_path: file_id };
  }

  setMyCommands({ commands, scope }) {
    const isValid = ({ command, description }) =>
      /^[a-z0-9_]{1,32}$/.test(command) && /^.{1,256}$/s.test(description);
    if (commands.length > 100 || !commands.every(isValid)) throw violation('BOT_COMMAND_INVALID');
    this.menus[scope?.type ?? 'default'] = commands.map(({ command }) => command);
    return true;
  }
}

async function paramsOf(request) {
  const type = request.headers['content-type'] ?? '';
  const body = await buffer(request);
  if (!type.startsWith('multipart/')) return JSON.parse(body.toString() || '{}');
  // grammY quotes no names, which Telegram takes and Node's parser does not.
  const quoted = body
    .toString('latin1')
    .replace(/;filename=([^"\r]+)\r/g, '; filename="$1"\r')
    .replaceAll('form-data;name', 'form-data; name');
  const form = await new Response(Buffer.from(quoted, 'latin1'), {
    headers: { 'content-type': type },
  }).formData();
  const thread = form.get('message_thread_id');
  return {
    chat_id: Number(form.get('chat_id')),
    message_thread_id: thread ? Number(thread) : undefined,
    document: form.get(form.get('document').replace('attach://', '')),
  };
}

function buttonsOf({ reply_markup }) {
  const buttons = reply_markup?.inline_keyboard.flat() ?? [];
  if (buttons.some(({ text, callback_data: data }) => !text || !data || Buffer.byteLength(data) > 64))
    throw violation('BUTTON_DATA_INVALID');
  return buttons;
}

/** Throws what Telegram would answer to a text that breaks its rules. */
export function checkText({ text, entities = [], parse_mode }) {
  if (parse_mode) throw violation('this double takes entities only');
  if (!/[^\s\u200B]/.test(text ?? '')) throw violation('message text is empty');
  if (text.length > 4096) throw violation('message is too long');
  if (!text.isWellFormed()) throw violation('text must be encoded in UTF-8');
  if (entities.length > 100) throw violation('ENTITIES_TOO_LONG');
  const end = ({ offset, length }) => offset + length;
  const holds = (outer, inner) => outer.offset <= inner.offset && end(inner) <= end(outer);
  const mayNest = (a, b) => EMPHASES.includes(a.type) && b.type !== 'code' && b.type !== 'pre';
  for (const [index, entity] of entities.entries()) {
    const isBad =
      entity.length < 1 ||
      entity.offset < 0 ||
      end(entity) > text.length ||
      (entity.type === 'text_link' && !/^https?:\/\/./i.test(entity.url)) ||
      entities
        .slice(0, index)
        .filter((other) => other.offset < end(entity) && entity.offset < end(other))
        .some(
          (other) =>
            !(holds(other, entity) || holds(entity, other)) ||
            !(mayNest(other, entity) || mayNest(entity, other)),
        );
    if (isBad) throw violation(`can't parse entities: ${JSON.stringify(entity)}`);
  }
}
