/**
 * Markdown as text plus Telegram's entities, in which nothing needs escaping, and its split into messages. What has
 * no entity (HTML, a link to a local path) stays as it was written. Offsets are in UTF-16 units.
 */
import { createContext, runInContext } from 'node:vm';
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from 'marked';

type Style =
  | { type: 'bold' | 'italic' | 'strikethrough' | 'code' | 'blockquote' }
  | { type: 'pre'; language?: string }
  | { type: 'text_link'; url: string };
export type Entity = Style & { offset: number; length: number };

export interface Formatted {
  text: string;
  entities: Entity[];
}

/** Under Telegram's 4,096, which leaves room for a line that is added later. */
const PART_LENGTH = 3800;
const PART_ENTITIES = 100;
const EMPHASES = { strong: 'bold', heading: 'bold', em: 'italic', del: 'strikethrough' } as const;

export const plain = (text: string): Formatted => ({ text, entities: [] });

export const styled = (text: string, style: Style): Formatted => ({
  text,
  entities: text ? [{ ...style, offset: 0, length: text.length }] : [],
});

export function concat(...pieces: (Formatted | string)[]): Formatted {
  const whole = plain('');
  for (const piece of pieces) {
    const { text, entities } = typeof piece === 'string' ? plain(piece) : piece;
    for (const entity of entities)
      whole.entities.push({ ...entity, offset: entity.offset + whole.text.length });
    whole.text += text;
  }
  return whole;
}

const LEXING_LIMIT_MS = 1000;
const timeLimited = createContext();

/** Text that is too much for the lexer, such as thousands of unclosed brackets, stays plain. */
export function fromMarkdown(markdown: string): Formatted {
  try {
    timeLimited.lex = () => Lexer.lex(markdown, { gfm: true, tokenizer: new KeepsDefinitions() });
    const writer = new Writer();
    writer.blocks(runInContext('lex()', timeLimited, { timeout: LEXING_LIMIT_MS }), [], '');
    return writer.result;
  } catch {
    return plain(markdown);
  }
}

/** Markdown hides a line such as `[error]: timeout`, as the definition of a link. */
class KeepsDefinitions extends Tokenizer {
  override def(): undefined {}
}

class Writer {
  readonly result = plain('');
  readonly #latest = new Map<Style, Entity>();

  blocks(tokens: Token[], styles: Style[], indent: string, gap = '\n\n'): void {
    for (const [index, token] of tokens.filter(({ type }) => type !== 'space').entries()) {
      if (index > 0) this.#write(gap + (token.type === 'code' ? '' : indent), styles);
      this.#token(token as MarkedToken, styles, indent);
    }
  }

  #token(token: MarkedToken, styles: Style[], indent: string): void {
    // Quotes, links and code cannot hold one another, and code takes no emphasis.
    const isHeld = styles.some(({ type }) => type === 'blockquote' || type === 'text_link');
    const inline = (inner: Style[]): void => {
      for (const child of (token as Tokens.Strong).tokens) this.#token(child as MarkedToken, inner, indent);
    };
    switch (token.type) {
      case 'strong':
      case 'heading':
      case 'em':
      case 'del': {
        const type = EMPHASES[token.type];
        inline(styles.some((style) => style.type === type) ? styles : [...styles, { type }]);
        break;
      }
      case 'codespan':
        this.#write(token.text, isHeld ? styles : [{ type: 'code' }]);
        break;
      case 'code': {
        const language = /^[\w+#-]{1,30}$/.exec(token.lang ?? '')?.[0];
        if (token.lang && !language) this.#write(`${token.lang}\n`, styles);
        this.#write(token.text, isHeld ? styles : [{ type: 'pre', language }]);
        break;
      }
      case 'table':
        this.#write(token.raw.trimEnd(), isHeld ? styles : [{ type: 'pre' }]);
        break;
      case 'blockquote':
        this.blocks(token.tokens, isHeld ? styles : [...styles, { type: 'blockquote' }], indent);
        break;
      case 'link':
        if (!token.raw.startsWith('[')) this.#write(token.raw, styles);
        else if (!isHeld && token.text && isWebAddress(token.href))
          inline([...styles, { type: 'text_link', url: token.href }]);
        else {
          inline(styles);
          this.#write(` (${token.href})`, styles);
        }
        break;
      case 'list':
        for (const [index, { task, checked, tokens, raw }] of token.items.entries()) {
          const bullet = token.ordered ? /\d+[.)]/.exec(raw)?.[0] : '•';
          const box = task ? `${checked ? '☑' : '☐'} ` : '';
          this.#write(`${index > 0 ? `\n${indent}` : ''}${bullet} ${box}`, styles);
          this.blocks(tokens, styles, `${indent}  `, '\n');
        }
        break;
      case 'paragraph':
      case 'text':
      case 'escape':
        if ('tokens' in token && token.tokens) inline(styles);
        else this.#write(token.text, styles);
        break;
      default:
        this.#write(token.type === 'br' ? '\n' : token.raw.trimEnd(), styles);
    }
  }

  #write(text: string, styles: Style[]): void {
    const offset = this.result.text.length;
    this.result.text += text;
    for (const style of text ? styles : []) {
      const latest = this.#latest.get(style);
      if (latest && latest.offset + latest.length === offset) latest.length += text.length;
      else {
        const entity = { ...style, offset, length: text.length };
        this.#latest.set(style, entity);
        this.result.entities.push(entity);
      }
    }
  }
}

const isWebAddress = (href: string): boolean => href.length <= 500 && /^https?:\/\/[\w-]+\.\S+$/i.test(href);

/** Parts that join up to the whole again, less any that is blank, which Telegram would refuse. */
export function split({ text, entities }: Formatted): Formatted[] {
  const parts: Formatted[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    const ahead = entities.filter(({ offset, length }) => offset + length > start);
    end = cutBefore(text, start, Math.min(start + PART_LENGTH, ahead[PART_ENTITIES]?.offset ?? Infinity));
    const clipped = ahead
      .filter(({ offset }) => offset < end)
      .map((entity) => {
        const offset = Math.max(entity.offset, start);
        return {
          ...entity,
          offset: offset - start,
          length: Math.min(entity.offset + entity.length, end) - offset,
        };
      });
    parts.push({ text: text.slice(start, end).toWellFormed(), entities: clipped });
  }
  return parts.filter((part) => /[^\s\p{Cc}\p{Cf}]/u.test(part.text));
}

/** After a paragraph, a line or a word, if one ends in the second half, and never inside a surrogate pair. */
function cutBefore(text: string, start: number, limit: number): number {
  if (limit >= text.length) return text.length;
  const window = text.slice(start, limit);
  for (const gap of ['\n\n', '\n', ' ']) {
    const at = window.lastIndexOf(gap);
    if (at > window.length / 2) return start + at + gap.length;
  }
  return /[\uD800-\uDBFF]$/.test(window) ? limit - 1 : limit;
}
