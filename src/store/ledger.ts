/**
 * Tokens for each request, credit spent, and the CLIs' usage windows. It only observes: writes are gathered and
 * committed a moment later, or before the next read, and one that fails is reported and fails nothing else.
 */
import type { FrameworkName } from '../frameworks/index.js';
import type { KeyUse } from '../policies/burn.js';
import type { Tokens, UsageWindow } from '../policies/usage.js';
import type { Connection } from './database.js';
import { Repository } from './repository.js';

export interface LedgerEntry {
  /** A second entry with the same id replaces the first. */
  id: string;
  at: number;
  key: string;
  /** An adapter, or for a topic's session its framework. */
  source: string;
  model: string | undefined;
  usage: Tokens | null;
  durationMs?: number;
  drawsCredit?: boolean;
}

export interface WindowReading extends UsageWindow {
  framework: FrameworkName;
  readAt: number;
}

export interface MinuteOfUse {
  at: number;
  requests: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** The mean over completions. Null if there were only sessions' requests. */
  latencyMs: number | null;
}

const GATHER_MS = 250;
const HOUR = 3_600_000;
const NO_TOKENS = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
// Cached input costs little, and would make any long conversation look like a fire.
const BURNT = 'inputTokens + outputTokens';

const monthOf = (at: number): string => new Date(at).toISOString().slice(0, 7);

export class Ledger extends Repository<unknown> {
  /** How many entries this process has recorded. */
  recorded = 0;
  #writes: (() => unknown)[] = [];
  #uncommittedUsd = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly onError: (error: unknown) => void,
  ) {
    super(connection);
  }

  record({ usage, drawsCredit, ...entry }: LedgerEntry): void {
    const usd = (drawsCredit && usage?.costUsd) || 0;
    this.#uncommittedUsd += usd;
    this.recorded++;
    this.#later(() => {
      this.sql(
        `REPLACE INTO ledger VALUES
         (@id, @at, @key, @source, @model, @inputTokens, @outputTokens, @cachedTokens, @durationMs)`,
      ).run({ durationMs: null, ...entry, ...(usage ?? NO_TOKENS) });
      if (usd === 0) return;
      this.sql(
        'INSERT INTO creditSpent VALUES (?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd',
      ).run(monthOf(entry.at), usd);
    });
  }

  /** An older reading never replaces a newer one. */
  recordWindow(reading: WindowReading): void {
    this.#later(() =>
      this.sql(
        `INSERT INTO usageWindows VALUES (@framework, @name, @usedPercent, @resetsAt, @readAt) ON CONFLICT DO UPDATE
         SET usedPercent = @usedPercent, resetsAt = @resetsAt, readAt = @readAt WHERE readAt <= @readAt`,
      ).run(reading),
    );
  }

  recordOffset(path: string, bytes: number): void {
    this.#later(() =>
      this.sql('REPLACE INTO transcriptOffsets VALUES (?, ?, ?)').run(path, bytes, Date.now()),
    );
  }

  forgetBefore(at: number): void {
    this.#later(() => this.sql('DELETE FROM ledger WHERE at < ?').run(at));
    this.#later(() => this.sql('DELETE FROM transcriptOffsets WHERE at < ?').run(at));
  }

  offsetOf(path: string): number {
    return (
      this.#read<{ bytes: number }>('SELECT bytes FROM transcriptOffsets WHERE path = ?', path)[0]?.bytes ?? 0
    );
  }

  /** Read for each routing decision, so it commits nothing. */
  spentInMonthOf(at: number): number {
    const spent = this.sql<number>('SELECT usd FROM creditSpent WHERE month = ?').pluck().get(monthOf(at));
    return (spent ?? 0) + this.#uncommittedUsd;
  }

  windows(now: number): WindowReading[] {
    return this.#read('SELECT * FROM usageWindows WHERE resetsAt > ? ORDER BY framework, name', now);
  }

  minutesSince(at: number): MinuteOfUse[] {
    return this.#read(
      `SELECT at / 60000 * 60000 AS at, count(*) AS requests, sum(inputTokens) AS inputTokens,
         sum(outputTokens) AS outputTokens, sum(cachedTokens) AS cachedTokens, avg(durationMs) AS latencyMs
       FROM ledger WHERE at >= ? GROUP BY 1 ORDER BY 1`,
      at,
    );
  }

  /** The keys that used most in the last day. */
  heaviestKeys(now: number, limit: number): KeyUse[] {
    return this.#read(
      `SELECT key, sum(${BURNT}) AS lastDay, sum(iif(at >= ?, ${BURNT}, 0)) AS lastHour,
         sum(sum(${BURNT})) OVER () AS allLastDay
       FROM ledger INDEXED BY ledgerByTime WHERE at >= ? GROUP BY key ORDER BY lastDay DESC LIMIT ?`,
      now - HOUR,
      now - 24 * HOUR,
      limit,
    );
  }

  /** A key's tokens in each hour in which it used any, by how many hours ago that was. */
  hoursOf(key: string, now: number): { hoursAgo: number; tokens: number }[] {
    return this.#read(
      `SELECT CAST((? - at) / ${HOUR} AS INTEGER) AS hoursAgo, sum(${BURNT}) AS tokens
       FROM ledger WHERE key = ? GROUP BY 1`,
      now,
      key,
    );
  }

  tokensOf(key: string, from: number, to: number): number {
    const query = `SELECT total(${BURNT}) AS tokens FROM ledger WHERE key = ? AND at >= ? AND at < ?`;
    return this.#read<{ tokens: number }>(query, key, from, to)[0]?.tokens ?? 0;
  }

  commit(): void {
    const writes = this.#writes;
    clearTimeout(this.#timer);
    [this.#writes, this.#uncommittedUsd, this.#timer] = [[], 0, undefined];
    if (writes.length === 0) return;
    try {
      this.connection.transaction(() => writes.map((write) => write()))();
    } catch (error) {
      this.onError(error);
    }
  }

  #later(write: () => unknown): void {
    this.#writes.push(write);
    this.#timer ??= setTimeout(() => this.commit(), GATHER_MS).unref();
  }

  #read<Row>(query: string, ...values: unknown[]): Row[] {
    this.commit();
    return this.sql<Row>(query).all(...values);
  }
}
