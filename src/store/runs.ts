import { Repository } from './repository.js';

export type RunOutcome = 'finished' | 'stuck' | 'failed' | 'stopped' | 'time-limit' | 'idle-limit';

/** An unattended run: one message, in a topic of its own. */
export interface Run {
  topicId: number;
  /** Its message's id. */
  id: string;
  goal: string;
  job: string | null;
  /** Another topic that gets its result. */
  reportTo: string | null;
  startedAt: number;
  deadline: number;
  idleLimitMs: number;
  /** The last sign of progress, and when it was first seen. */
  progress: string;
  progressAt: number;
  /** Set before `endedAt` while the run is being stopped. */
  outcome: RunOutcome | null;
  endedAt: number | null;
}

export class Runs extends Repository<Run> {
  add(run: Omit<Run, 'progress' | 'progressAt' | 'outcome' | 'endedAt'>): void {
    this.sql(
      `INSERT INTO runs (topicId, id, goal, job, reportTo, startedAt, deadline, idleLimitMs)
       VALUES (@topicId, @id, @goal, @job, @reportTo, @startedAt, @deadline, @idleLimitMs)`,
    ).run(run);
  }

  get(id: string): Run | undefined {
    return this.sql('SELECT * FROM runs WHERE id = ?').get(id);
  }

  /** The topic's run, while that lasts. */
  openIn(topicId: number): Run | undefined {
    return this.sql('SELECT * FROM runs WHERE topicId = ? AND endedAt IS NULL').get(topicId);
  }

  /** The nearest deadline first. */
  open(): Run[] {
    return this.sql('SELECT * FROM runs INDEXED BY openRuns WHERE endedAt IS NULL ORDER BY deadline').all();
  }

  /** Newest first. */
  list(limit: number): Run[] {
    return this.sql('SELECT * FROM runs ORDER BY topicId DESC LIMIT ?').all(limit);
  }

  update(id: string, changes: Partial<Pick<Run, 'progress' | 'progressAt' | 'outcome' | 'endedAt'>>): void {
    this.sql(`UPDATE runs SET ${this.assignments(changes)} WHERE id = @id`).run({ ...changes, id });
  }
}
