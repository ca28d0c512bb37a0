/**
 * Runs jobs when they are due. It keeps nothing but the jobs whose commands are running: each review works out from
 * the store what is owed, so the first review after any downtime is also the catch-up.
 */
import type { Call } from '../../../bus/index.js';
import { PRIORITIES, shedding } from '../../../policies/jobs.js';
import { Refusal } from '../../../policies/refusal.js';
import { type JobState, Jobs } from '../../../store/jobs.js';
import type { Scope, WorkerSpec } from '../../../supervisors/index.js';
import { alarm } from '../../alarm.js';
import { within } from '../../binding.js';
import { usageWindows } from '../../completions/usage.js';
import { reportHealth } from '../../report-health.js';
import { recordsOf } from '../records.js';
import { describeRun } from '../runs.js';
import { Execution, type JobRuntime } from './execution.js';
import { type Job, nextTime } from './job.js';

export interface JobView
  extends Pick<Job, 'slug' | 'schedule' | 'timezone' | 'priority' | 'enabled' | 'topic'> {
  /** `queued` waits for a place, and `waiting` to be tried again. */
  state: 'idle' | 'queued' | 'waiting' | 'running' | 'overdue' | 'disabled';
  nextAt: number | null;
  /** The id of its unattended run, while that lasts. */
  run: string | null;
  failures: number;
  last: { at: number; outcome: string | null; detail: string | null } | null;
}

declare module '../../../bus/index.js' {
  interface Subjects {
    'jobs.list': Call<object, JobView[]>;
    'jobs.run': Call<{ slug: string }, JobView>;
    'jobs.degraded': { cause: string };
    'jobs.healed': object;
  }
}

export interface JobSource {
  /** The jobs that are sound, and what is wrong with the others. */
  read(): { jobs: Job[]; faults: string[] };
  watch(onChange: () => void, signal: AbortSignal): void;
}

const MAX_QUEUED = 50;
/** Any later than this, and a scheduled time was missed. */
const ON_TIME_MS = 90_000;

export function scheduler(runtime: JobRuntime, source: JobSource): WorkerSpec {
  const { bus } = runtime;
  return {
    id: 'scheduler',
    start(scope) {
      const schedule = new Schedule(runtime, scope);
      const reload = (): void => {
        const { jobs, faults } = source.read();
        reportHealth(runtime, 'jobs', faults.join('\n') || undefined);
        schedule.replace(jobs);
      };
      const fresh = (): Schedule => {
        reload();
        return schedule;
      };
      source.watch(scope.guard(reload), scope.signal);
      bus.subscribe('run.*.ended', schedule.review, within(scope));
      bus.serve('jobs.list', () => fresh().list(), within(scope));
      bus.serve('jobs.run', ({ slug }) => fresh().runNow(slug), within(scope));
      reload();
    },
  };
}

class Schedule {
  readonly review: () => void;
  readonly #states: Jobs;
  readonly #inHand = new Set<string>();
  #jobs: Job[] = [];

  constructor(
    private readonly runtime: JobRuntime,
    private readonly scope: Scope,
  ) {
    this.#states = new Jobs(runtime.store.db);
    this.review = alarm(scope, () => this.#review());
  }

  replace(jobs: Job[]): void {
    this.#jobs = jobs;
    this.review();
  }

  list(): JobView[] {
    return this.#jobs.map((job) => this.#describe(job));
  }

  /** A person's word goes before the schedule, the gate and the quota. */
  runNow(slug: string): JobView {
    const job = this.#jobs.find((other) => other.slug === slug);
    if (!job) throw new Refusal('not_found', `There is no job ${JSON.stringify(slug)}.`, 404);
    if (this.#isRunning(this.#states.ensure(slug)))
      throw new Refusal('job_running', `${slug} is running already.`, 409);
    if (this.#queue().length >= MAX_QUEUED)
      throw new Refusal('queue_full', `${MAX_QUEUED} jobs are waiting already.`, 429);
    this.#states.update(slug, { dueAt: Date.now(), byHand: 1, skips: 0 });
    this.review();
    return this.#describe(job);
  }

  /** Returns when it is next needed. */
  #review(): number | undefined {
    const now = Date.now();
    for (const job of this.#jobs) this.#followRun(job);
    for (const job of this.#jobs) this.#followSchedule(job);
    for (const job of this.#queue()) this.#admit(job);
    const times = this.#jobs.flatMap((job) => {
      const { dueAt, startedAt, overdue, seenAt } = this.#states.ensure(job.slug);
      return [
        job.enabled ? nextTime(job, seenAt) : Infinity,
        dueAt !== null && dueAt > now ? dueAt : Infinity,
        startedAt !== null && !overdue ? overdueAt(job, startedAt) : Infinity,
      ];
    });
    return times.some(Number.isFinite) ? Math.min(...times) : undefined;
  }

  #followRun(job: Job): void {
    const { slug } = job;
    const { startedAt, run: runId, overdue } = this.#states.ensure(slug);
    if (startedAt === null) return;
    const run = runId === null ? undefined : recordsOf(this.runtime).runs.get(runId);
    if (run?.endedAt) {
      const { status, error } = describeRun(this.runtime, run);
      this.#execution(job).end(status, error?.message ?? null);
    } else if (!run && !this.#inHand.has(slug)) {
      this.#execution(job).endScript('the daemon stopped while it ran', '');
    } else if (!overdue && Date.now() >= overdueAt(job, startedAt)) {
      this.#states.update(slug, { overdue: 1 });
      const text = `Job ${slug} is overdue: it has run for twice its expected ${job.expectedMinutes} min.`;
      this.runtime.bus.publish('notice.post', { text });
    }
  }

  /** However many scheduled times have passed, they make one run. */
  #followSchedule(job: Job): void {
    const now = Date.now();
    const state = this.#states.ensure(job.slug);
    // What passes while a job is disabled is not owed to it.
    if (!job.enabled) {
      if (state.seenAt !== 0)
        this.#states.update(job.slug, { seenAt: 0, ...(!state.byHand && { dueAt: null }) });
      return;
    }
    if (state.seenAt === 0) this.#states.update(job.slug, { seenAt: now });
    if (state.seenAt === 0 || nextTime(job, state.seenAt) > now) return;
    const isMissed = nextTime(job, Math.max(state.seenAt, now - ON_TIME_MS)) > now;
    const isQueued = state.dueAt !== null && state.dueAt <= now;
    const obstacle =
      (isMissed && !job.catchUp && 'its time passed while the daemon was down') ||
      (state.startedAt !== null && job.overlap === 'skip' && 'its last run had not ended') ||
      (!isQueued && this.#queue().length >= MAX_QUEUED && 'the queue was full');
    this.#states.update(job.slug, { seenAt: now, ...(!obstacle && !isQueued && { dueAt: now, skips: 0 }) });
    if (obstacle) this.#execution(job).skip(obstacle);
  }

  /** The jobs that wait for a place: by priority, and then the longest due first. */
  #queue(): Job[] {
    return this.#jobs
      .map((job) => ({ job, state: this.#states.ensure(job.slug) }))
      .filter(({ state }) => state.dueAt !== null && state.dueAt <= Date.now() && !this.#isRunning(state))
      .sort((a, b) => rankOf(a.job) - rankOf(b.job) || Number(a.state.dueAt) - Number(b.state.dueAt))
      .map(({ job }) => job);
  }

  #admit(job: Job): void {
    const { config } = this.runtime;
    if (this.#jobs.filter(({ slug }) => this.#isRunning(this.#states.ensure(slug))).length >= config.maxJobs)
      return;
    const usesQuota = !job.script && !this.#states.ensure(job.slug).byHand;
    const shed =
      usesQuota && shedding(job.priority, usageWindows(this.runtime, job.framework ?? config.framework));
    if (shed) {
      this.#execution(job).putOff(shed);
      return;
    }
    this.#inHand.add(job.slug);
    this.scope.guard(async () => {
      await this.#execution(job).start(this.scope.signal);
      this.#inHand.delete(job.slug);
      this.review();
    })();
  }

  #isRunning({ slug, startedAt }: JobState): boolean {
    return startedAt !== null || this.#inHand.has(slug);
  }

  #execution(job: Job): Execution {
    return new Execution(this.runtime, this.#states, job);
  }

  #describe(job: Job): JobView {
    const { slug, schedule, timezone, priority, enabled, topic } = job;
    const state = this.#states.ensure(slug);
    const { dueAt, run, failures, lastAt, lastOutcome: outcome, lastDetail: detail } = state;
    const nextAt = Math.min(dueAt ?? Infinity, enabled ? nextTime(job, Date.now()) : Infinity);
    return {
      ...{ slug, schedule, timezone, priority, enabled, topic, run, failures },
      state: this.#stateOf(job, state),
      nextAt: Number.isFinite(nextAt) ? nextAt : null,
      last: lastAt === null ? null : { at: lastAt, outcome, detail },
    };
  }

  #stateOf({ enabled }: Job, state: JobState): JobView['state'] {
    if (this.#isRunning(state)) return state.overdue ? 'overdue' : 'running';
    if (state.dueAt !== null) return state.dueAt > Date.now() ? 'waiting' : 'queued';
    return enabled ? 'idle' : 'disabled';
  }
}

const rankOf = ({ priority }: Job): number => PRIORITIES.indexOf(priority);
const overdueAt = ({ expectedMinutes }: Job, startedAt: number): number =>
  startedAt + 2 * expectedMinutes * 60_000;
