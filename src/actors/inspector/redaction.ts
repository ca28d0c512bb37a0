/** Makes any value fit to show: plain JSON of bounded size, with no secret that can be known or recognised. */
import { Secrets } from '../../store/secrets.js';
import type { Runtime } from '../runtime.js';

const SECRET_NAME =
  /token$|secret|passw|credential|authorization|cookie|api.?key|private.?key|[_-]key$|^env$/i;
const SECRET_SHAPE =
  /\b(sk-[\w-]{16,}|gh[pousr]_\w{20,}|AKIA[A-Z\d]{16}|eyJ[\w-]{10,}\.[\w.-]{20,})|\d{6,12}:[\w-]{30,}|(?<=\bbearer )\S{16,}|(?<=:\/\/)[^\s/@]+(?=@)/gi;
const HIDDEN = '[redacted]';
const MAX_TEXT = 1000;
const MAX_ENTRIES = 50;
const MAX_DEPTH = 5;
const MAX_VALUES = 500;
/** A shorter value would match ordinary words. */
const MIN_SECRET = 8;

export interface Redactor {
  /** Hides the secrets that are known, and leaves all else exact. */
  known(text: string): string;
  text(text: string): string;
  value(value: unknown): unknown;
}

/** Knows the secrets of the config and the environment, and the daemon's own token. */
export const redactorOf = ({ config, store }: Runtime): Redactor =>
  createRedactor(config, process.env, { token: new Secrets(store.db).ensure('http') });

/** The strings in `sources` that are named like secrets are also hidden wherever else they turn up. */
export function createRedactor(...sources: object[]): Redactor {
  const secrets = sources.flatMap(secretsIn);

  const known = (whole: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), whole);

  const text = (whole: string): string => {
    const clean = known(whole);
    // The margin keeps a secret that straddles the cut recognisable.
    const shown = clean.slice(0, 2 * MAX_TEXT).replace(SECRET_SHAPE, HIDDEN);
    return shown.length > MAX_TEXT || clean.length > 2 * MAX_TEXT ? `${shown.slice(0, MAX_TEXT)}…` : shown;
  };

  const value = (top: unknown): unknown => {
    let budget = MAX_VALUES;
    const copy = (it: unknown, depth: number): unknown => {
      if (budget-- <= 0 || depth > MAX_DEPTH) return '…';
      if (typeof it === 'string' || typeof it === 'bigint' || it instanceof Error) return text(String(it));
      if (typeof it !== 'object' || it === null || it instanceof Date) return it;
      if (Array.isArray(it)) return it.slice(0, MAX_ENTRIES).map((item) => copy(item, depth + 1));
      // An instance, such as an actor or a socket, leads to everything else.
      if (![Object.prototype, null].includes(Object.getPrototypeOf(it))) return `[${it.constructor.name}]`;
      const entries = Object.entries(it).slice(0, MAX_ENTRIES);
      return Object.fromEntries(
        entries.map(([key, inner]) => [
          key,
          inner && SECRET_NAME.test(key) ? HIDDEN : copy(inner, depth + 1),
        ]),
      );
    };
    return copy(top, 0);
  };
  return { known, text, value };
}

function secretsIn(source: object): string[] {
  return Object.entries(source).flatMap(([key, value]) => {
    if (typeof value === 'object' && value !== null) return secretsIn(value);
    if (typeof value !== 'string' || !SECRET_NAME.test(key)) return [];
    const secret = value.replace(/^(bearer|basic|token) +/i, '');
    return secret.length >= MIN_SECRET ? secret : [];
  });
}
