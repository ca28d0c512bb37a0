import { Repository } from './repository.js';

/** Where a job stands. What it is comes from the config. */
export interface JobState {
  slug: string;
  /** Every scheduled time up to this one has been dealt with. 0 while the job is disabled. */
  seenAt: number;
  /** A run is wanted, from this time. */
  dueAt: number | null;
  byHand: 0 | 1;
  /** How often the wanted run has been put off. */
  skips: number;
  /** Set while it runs, with `run` once it has an unattended run. */
  startedAt: number | null;
  run: string | null;
  overdue: 0 | 1;
  /** In a row. */
  failures: number;
  lastAt: number | null;
  lastOutcome: string | null;
  lastDetail: string | null;
}

export class Jobs extends Repository<JobState> {
  /** A new job's schedule starts now. */
  ensure(slug: string): JobState {
    const state = this.sql('SELECT * FROM jobs WHERE slug = ?').get(slug);
    return (
      state ??
      (this.sql('INSERT INTO jobs (slug, seenAt) VALUES (?, ?) RETURNING *').get(
        slug,
        Date.now(),
      ) as JobState)
    );
  }

  update(slug: string, changes: Partial<Omit<JobState, 'slug'>>): void {
    this.sql(`UPDATE jobs SET ${this.assignments(changes)} WHERE slug = @slug`).run({ ...changes, slug });
  }
}
