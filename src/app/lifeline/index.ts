/**
 * The parent of the daemon, which starts it again when it crashes or hangs. So that whatever breaks the daemon
 * cannot break this too, it reads no config, opens no store and loads no library but the lock's.
 */
import { execFile } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { duration } from '../../policies/duration.js';
import { Refusal } from '../../policies/refusal.js';
import {
  afterDeath,
  afterServing,
  CLEAN_RECORD,
  DOCTOR_LIMIT_MS,
  LIFELINE_DEFAULTS,
  type LifelineVerb,
} from '../../policies/revival.js';
import { lockLifeline } from '../lock.js';
import { Child, type Ending } from './child.js';
import { readCrashes, recordCrash } from './crash-log.js';
import { type FromChild, type Ready, STORE_SET_ASIDE } from './protocol.js';

export interface LifelineOptions {
  home: string;
  /** The daemon's whole environment. */
  env: NodeJS.ProcessEnv;
  onFirstReady(ready: Ready): void;
}

const START_GRACE_MS = 180_000;
const MISSED_CHECKS = 6;
/** Through any wait this long, the rescue process keeps the chat bridge up. */
const RESCUE_FROM_MS = 60_000;
/** Lets whoever asked for a restart record the answer, so that it is not asked for again. */
const RESTART_NOTICE_MS = 1000;

const script = (path: string): URL => new URL(path, import.meta.url);

export class Lifeline {
  #settings = LIFELINE_DEFAULTS;
  #record = CLEAN_RECORD;
  #readyAt: number | undefined;
  #nextTryAt: number | undefined;
  #hasServed = false;
  #hasGreeted = false;
  #diagnosis: Promise<string> | undefined;
  readonly #stopping = new AbortController();
  /** Aborted to cut short the present daemon's life, or the present wait. */
  #hurry = new AbortController();

  constructor(private readonly options: LifelineOptions) {}

  /** Resolves when the daemon has been stopped on purpose. Rejects if its first start fails. */
  async run(): Promise<void> {
    const unlock = lockLifeline(this.options.home);
    process.stderr.on('error', () => {});
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(signal, () => {
        this.#stopping.abort();
        this.#hurry.abort();
      });
    }
    try {
      while (!this.#stopping.signal.aborted) {
        const waitMs = await this.#runDaemon();
        if (waitMs) await this.#wait(waitMs);
      }
    } finally {
      this.#stopping.abort();
      unlock();
    }
  }

  /** Returns how long to wait before the next one. */
  async #runDaemon(): Promise<number> {
    const { home, onFirstReady } = this.options;
    let refusal: string | undefined;
    let hasHung = false;
    // Checks are counted, not timed, so that a machine waking from sleep does not look like a hang.
    let missed = 0;
    const killAsHung = (): void => {
      hasHung = true;
      daemon.kill();
    };
    const check = (): void => (missed++ < MISSED_CHECKS ? daemon.send({ type: 'ping' }) : killAsHung());
    let watch = setTimeout(killAsHung, START_GRACE_MS);

    const daemon = this.#start('../main.js', (message) => {
      missed = 0;
      if (message.type === 'refused') refusal = message.message;
      if (message.type === 'ready' && !this.#hasGreeted) {
        this.#hasGreeted = true;
        onFirstReady(message);
      }
      if (message.type !== 'serving') return;
      this.#settings = message.settings;
      this.#readyAt = Date.now();
      clearTimeout(watch);
      watch = setInterval(check, message.settings.checkSeconds * 1000);
      this.#hasServed = true;
    });
    this.#hurry = new AbortController();
    this.#hurry.signal.addEventListener('abort', () => daemon.stop());
    const ending = await daemon.ended;
    const { code, signal, log } = ending;
    clearTimeout(watch);
    const servedMs = this.#servedMs();
    this.#readyAt = undefined;

    if (this.#hurry.signal.aborted) return 0;
    if (code === 0) {
      this.#stopping.abort();
      return 0;
    }
    const wasKilled = signal === 'SIGKILL' && !hasHung;
    const cause = refusal ?? (hasHung ? 'It hung, and was killed.' : describeEnding(ending));
    if (refusal && !this.#hasServed) throw new Refusal('not_started', refusal);
    recordCrash(home, { at: new Date().toISOString(), cause, log });
    if (!wasKilled && code !== STORE_SET_ASIDE && !this.#hasServed)
      throw new Refusal('not_started', `The daemon did not start. ${cause}`);

    const { record, waitMs } = afterDeath(
      this.#record,
      { at: Date.now(), servedMs, wasKilled },
      this.#settings,
    );
    this.#record = record;
    const breaker = record.triesWhileOpen === undefined ? '' : ' The breaker is open.';
    const when = waitMs ? `in ${duration(waitMs)}` : 'now';
    process.stderr.write(`lifeline: The daemon is down. ${cause}${breaker} Starting it again ${when}.\n`);
    return waitMs;
  }

  async #wait(waitMs: number): Promise<void> {
    const rescue = waitMs >= RESCUE_FROM_MS ? this.#start('../rescue.js') : undefined;
    this.#nextTryAt = Date.now() + waitMs;
    await pause(waitMs, undefined, { signal: this.#hurry.signal }).catch(() => {});
    this.#nextTryAt = undefined;
    await rescue?.stop();
  }

  #start(path: string, onMessage?: (message: FromChild) => void): Child {
    const child = new Child(script(path), this.#env, async (message) => {
      onMessage?.(message);
      if (message.type === 'ask')
        child.send({ type: 'answer', id: message.id, text: await this.#answer(message.verb) });
    });
    return child;
  }

  #answer(verb: LifelineVerb): string | Promise<string> {
    if (verb === 'status') return this.#describe();
    if (verb === 'doctor') {
      this.#diagnosis ??= this.#diagnose().finally(() => (this.#diagnosis = undefined));
      return this.#diagnosis;
    }
    if (verb === 'reset') this.#record = CLEAN_RECORD;
    if (verb === 'reset' && !this.#nextTryAt) return 'The failures are forgotten.';
    const hurry = this.#hurry;
    setTimeout(() => hurry.abort(), RESTART_NOTICE_MS);
    return `${verb === 'reset' ? 'The breaker is reset. ' : ''}Restarting the daemon.`;
  }

  #describe(): string {
    const { failures, triesWhileOpen } = afterServing(this.#record, this.#servedMs());
    const last = readCrashes(this.options.home).at(-1);
    return [
      this.#nextTryAt
        ? `The daemon is down. The next try is in ${duration(this.#nextTryAt - Date.now())}.`
        : `The daemon has been up for ${duration(this.#servedMs() ?? 0)}.`,
      `The breaker is ${triesWhileOpen === undefined ? 'closed' : 'open'}. Recent failures: ${failures.length}.`,
      ...(last ? [`Last crash, at ${last.at}: ${last.cause}`] : []),
    ].join('\n');
  }

  #diagnose(): Promise<string> {
    const args = [fileURLToPath(script('../../cli/main.js')), 'doctor', '--diagnose'];
    const options = { env: this.#env, timeout: DOCTOR_LIMIT_MS, signal: this.#stopping.signal };
    return new Promise((resolve) => {
      execFile(process.execPath, args, options, (_, stdout, stderr) =>
        resolve(`${stdout}${stderr}`.trim() || 'The doctor did not answer.'),
      );
    });
  }

  #servedMs(): number | undefined {
    return this.#readyAt && Date.now() - this.#readyAt;
  }

  get #env(): NodeJS.ProcessEnv {
    return { ...this.options.env, COPPICE_HOME: this.options.home };
  }
}

function describeEnding({ code, signal }: Ending): string {
  if (code === STORE_SET_ASIDE) return 'Its store was damaged, and has been set aside.';
  return signal ? `It was ended by ${signal}.` : `It exited with status ${code}.`;
}
