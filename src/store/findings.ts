import { Repository } from './repository.js';

/** One thing that a sentinel or the stop gate did or decided. Their ladders and brakes are worked out from these. */
export interface Finding {
  topicId: number;
  sentinel:
    | 'stall'
    | 'watchdog'
    | 'prompt-gate'
    | 'instructions'
    | 'regrounding'
    | 'background'
    | 'stop-gate';
  action: string;
  reason: string;
  at: number;
}

export class Findings extends Repository<Finding> {
  add(finding: Finding): void {
    this.sql('INSERT INTO findings VALUES (@topicId, @sentinel, @action, @reason, @at)').run(finding);
  }

  /** Oldest first. */
  since(topicId: number, sentinel: Finding['sentinel'], at: number): Finding[] {
    return this.sql('SELECT * FROM findings WHERE topicId = ? AND sentinel = ? AND at >= ? ORDER BY at').all(
      topicId,
      sentinel,
      at,
    );
  }

  /** Newest first. */
  latest(topicId: number, limit: number): Finding[] {
    return this.sql('SELECT * FROM findings WHERE topicId = ? ORDER BY rowid DESC LIMIT ?').all(
      topicId,
      limit,
    );
  }
}
