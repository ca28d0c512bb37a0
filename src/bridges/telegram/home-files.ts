/**
 * What `coppice init`, the daemon and the rescue process share: the pairing code, the paired users, and the updates
 * held for the daemon. They are plain files, as the rescue process must work when the store does not.
 */
import { randomInt, timingSafeEqual } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../policies/refusal.js';
import { botIdOf } from './settings.js';
import { type ChatMessage, type Update, updateShape } from './update.js';

export const CODE_MINUTES = 60;
const CODE_LETTERS = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const CODE_LENGTH = 10;

const heldShape = z.object({ update: updateShape, receivedAt: z.number() });
export type Held = z.infer<typeof heldShape>;

export class HomeFiles {
  readonly #code: string;
  readonly #users: string;
  readonly #held: string;

  constructor(home: string, token: string) {
    this.#code = join(home, 'telegram', 'code.json');
    this.#users = join(home, 'telegram', 'users.json');
    this.#held = join(home, 'telegram', `held-${botIdOf(token)}`);
  }

  /** In the order in which they paired. */
  pairedUsers(): number[] {
    return read(this.#users, z.array(z.int())) ?? [];
  }

  /** It replaces any earlier code. */
  issueCode(): string {
    const code = Array.from({ length: CODE_LENGTH }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join(
      '',
    );
    write(this.#code, { code, expiresAt: Date.now() + CODE_MINUTES * 60_000 });
    return code;
  }

  /** Pairs the sender if this private message is the code, bare or as a t.me link sends it. A code works once. */
  pair({ chat, from, text = '' }: ChatMessage): boolean {
    if (chat.id !== from?.id) return false;
    const offered = Buffer.from(
      text
        .replace(/^\/(start|pair)\s/, '')
        .trim()
        .toUpperCase(),
    );
    if (offered.length !== CODE_LENGTH) return false;
    const issued = read(
      this.#code,
      z.object({ code: z.string().length(CODE_LENGTH), expiresAt: z.number() }),
    );
    if (!issued || issued.expiresAt < Date.now() || !timingSafeEqual(offered, Buffer.from(issued.code)))
      return false;
    write(this.#users, [...new Set([...this.pairedUsers(), from.id])]);
    rmSync(this.#code);
    return true;
  }

  /** False if it was held already. */
  hold(update: Update): boolean {
    const path = join(this.#held, `${update.update_id}.json`);
    if (existsSync(path)) return false;
    write(path, { update, receivedAt: Date.now() });
    return true;
  }

  held(): Held[] {
    return (existsSync(this.#held) ? readdirSync(this.#held) : [])
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => read(join(this.#held, name), heldShape) ?? [])
      .sort((a, b) => a.receivedAt - b.receivedAt || a.update.update_id - b.update.update_id);
  }

  release(held: Held[]): void {
    for (const { update } of held) rmSync(join(this.#held, `${update.update_id}.json`), { force: true });
  }
}

function read<Value>(path: string, shape: z.ZodType<Value>): Value | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return shape.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    throw new Refusal('bad_file', `${path} is damaged. Mend it or delete it.`);
  }
}

function write(path: string, value: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, `${JSON.stringify(value)}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}
