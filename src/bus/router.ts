/**
 * Finds the subscribers of a subject, in a trie of patterns. Routes are cached until the subscribers change, so a
 * busy subject is parsed and matched once.
 */
import { parseSubject } from './subject.js';

const MAX_CACHED_ROUTES = 4096;

export interface Routable {
  readonly id: number;
  readonly tokens: readonly string[];
  readonly queue: string | undefined;
}

export interface Route<T> {
  /** Each of these gets a copy. Oldest first. */
  readonly plain: readonly T[];
  /** One member of each of these gets a copy. */
  readonly groups: readonly (readonly T[])[];
}

class Branch<T> {
  readonly next = new Map<string, Branch<T>>();
  readonly subscribers = new Set<T>();
}

export class Router<T extends Routable> {
  readonly #root = new Branch<T>();
  readonly #routes = new Map<string, Route<T>>();

  add(subscriber: T): void {
    let branch = this.#root;
    for (const token of subscriber.tokens) {
      const next = branch.next.get(token) ?? new Branch<T>();
      branch.next.set(token, next);
      branch = next;
    }
    branch.subscribers.add(subscriber);
    this.#routes.clear();
  }

  remove(subscriber: T): void {
    prune(this.#root, subscriber, 0);
    this.#routes.clear();
  }

  /** Throws `invalid_subject` unless the subject is a literal one. */
  route(subject: string): Route<T> {
    const cached = this.#routes.get(subject);
    if (cached) return cached;

    const matches: T[] = [];
    collect(this.#root, parseSubject(subject), 0, matches);
    const route = toRoute(matches);
    if (this.#routes.size >= MAX_CACHED_ROUTES) this.#routes.clear();
    this.#routes.set(subject, route);
    return route;
  }
}

function collect<T>(branch: Branch<T> | undefined, tokens: string[], depth: number, matches: T[]): void {
  if (!branch) return;
  const token = tokens[depth];
  if (token === undefined) {
    for (const subscriber of branch.subscribers) matches.push(subscriber);
    return;
  }
  collect(branch.next.get('>'), tokens, tokens.length, matches);
  collect(branch.next.get('*'), tokens, depth + 1, matches);
  collect(branch.next.get(token), tokens, depth + 1, matches);
}

function prune<T extends Routable>(branch: Branch<T>, subscriber: T, depth: number): void {
  const token = subscriber.tokens[depth];
  if (token === undefined) {
    branch.subscribers.delete(subscriber);
    return;
  }
  const next = branch.next.get(token);
  if (!next) return;
  prune(next, subscriber, depth + 1);
  if (next.subscribers.size === 0 && next.next.size === 0) branch.next.delete(token);
}

function toRoute<T extends Routable>(matches: T[]): Route<T> {
  matches.sort((a, b) => a.id - b.id);
  if (matches.every(({ queue }) => queue === undefined)) return { plain: matches, groups: [] };

  const plain: T[] = [];
  const groups = new Map<string, T[]>();
  for (const match of matches) {
    if (match.queue === undefined) plain.push(match);
    else if (groups.has(match.queue)) groups.get(match.queue)?.push(match);
    else groups.set(match.queue, [match]);
  }
  return { plain, groups: [...groups.values()] };
}
