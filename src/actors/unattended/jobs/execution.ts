/** One run of a job, from its gate to its result. Each step is committed, so the scheduler can pick up after a crash. */
import { setTimeout as pause } from 'node:timers/promises';
import { isWorthAlert, retryAt } from '../../../policies/jobs.js';
import { Refusal } from '../../../policies/refusal.js';
import type { Jobs } from '../../../store/jobs.js';
import type { Runtime } from '../../runtime.js';
import { announce } from '../../turns.js';
import { startRun } from '../runs.js';
import type { UnattendedSettings } from '../settings.js';
import type { Job, JobSettings } from './job.js';
import { runShell } from './shell.js';

export type JobRuntime = Runtime<UnattendedSettings & JobSettings>;

declare module '../../../bus/index.js' {
  interface Subjects {
    /** The last word is `started`, `skipped` or `ended`. */
    'job.*.*': { slug: string; outcome?: string; detail?: string | null };
  }
}

const GATE = { tries: 3, pauseMs: 5000, timeoutMs: 30_000 };

export class Execution {
  constructor(
    private readonly runtime: JobRuntime,
    private readonly states: Jobs,
    private readonly job: Job,
  ) {}

  /** Resolves when the job has been skipped, its script has ended, or its agent's run has been created. */
  async start(signal: AbortSignal): Promise<void> {
    const { runtime, states, job } = this;
    const { slug, script, gate } = job;
    const cwd = runtime.config.workspaces[job.workspace ?? ''] ?? runtime.config.workspace;
    const refusal = gate && !states.ensure(slug).byHand ? await tryGate(gate, cwd, signal) : undefined;
    signal.throwIfAborted();
    if (refusal) return this.putOff(`its gate said no: ${refusal}`);

    const begin = (run: string | null): void => {
      states.update(slug, { dueAt: null, byHand: 0, skips: 0, startedAt: Date.now(), run });
      runtime.bus.publish(`job.${slug}.started`, { slug });
    };
    if (!script) return this.#startAgent(begin);
    begin(null);
    const limitMs = (job.timeLimitMinutes ?? runtime.config.runs.timeLimitMinutes) * 60_000;
    const { fault, output } = await runShell(script, cwd, limitMs, signal);
    signal.throwIfAborted();
    this.endScript(fault, output);
  }

  #startAgent(onCreated: (run: string) => void): void {
    const { job } = this;
    const prompt = job.prompt ?? `Use the ${job.skill} skill.`;
    try {
      startRun(this.runtime, { ...job, prompt, reportTo: job.topic }, { slug: job.slug, onCreated });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.putOff(error.message);
    }
  }

  /** The wanted run is tried again later, or given up. */
  putOff(detail: string): void {
    const { slug } = this.job;
    const { skips } = this.states.ensure(slug);
    this.states.update(slug, { dueAt: retryAt(skips, Date.now()), skips: skips + 1, byHand: 0 });
    this.skip(detail);
  }

  skip(detail: string): void {
    const { slug } = this.job;
    this.states.update(slug, { lastAt: Date.now(), lastOutcome: 'skipped', lastDetail: detail });
    this.runtime.bus.publish(`job.${slug}.skipped`, { slug, detail });
  }

  /** As with cron, a script that succeeds in silence is not reported. */
  endScript(fault: string | undefined, output: string): void {
    const { slug, topic } = this.job;
    const text = `Job ${slug} ${fault ? `has failed: ${fault}` : 'has finished'}.\n\n${output}`.trim();
    this.runtime.store.transaction(() => {
      if (fault || output) announce(this.runtime, topic, text);
      this.end(fault ? 'failed' : 'finished', fault ?? null);
    });
  }

  end(outcome: string, detail: string | null): void {
    const { slug, priority } = this.job;
    const failures =
      outcome === 'finished' ? 0 : this.states.ensure(slug).failures + Number(outcome !== 'stopped');
    const last = { lastAt: Date.now(), lastOutcome: outcome, lastDetail: detail };
    this.states.update(slug, { startedAt: null, run: null, overdue: 0, failures, ...last });
    this.runtime.bus.publish(`job.${slug}.ended`, { slug, outcome, detail });
    if (outcome === 'stopped' || !isWorthAlert(priority, failures)) return;
    const text = `Job ${slug} has failed ${failures} times in a row. Last: ${detail ?? outcome}.`;
    this.runtime.bus.publish('notice.post', { text });
  }
}

/** Returns why the gate is shut, if it is. */
async function tryGate(gate: string, cwd: string, signal: AbortSignal): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    const { fault } = await runShell(gate, cwd, GATE.timeoutMs, signal);
    if (!fault || tries === GATE.tries) return fault;
    await pause(GATE.pauseMs, undefined, { signal });
  }
}
