import { Repository } from './repository.js';

/** A tool call that an agent has begun and not ended. */
export interface OpenCall {
  topicId: number;
  callId: string;
  kind: string | null;
  summary: string | null;
  at: number;
}

export class OpenCalls extends Repository<OpenCall> {
  add(call: OpenCall): void {
    this.sql('REPLACE INTO openCalls VALUES (@topicId, @callId, @kind, @summary, @at)').run(call);
  }

  remove(topicId: number, callId: string): void {
    this.sql('DELETE FROM openCalls WHERE topicId = ? AND callId = ?').run(topicId, callId);
  }

  clear(topicId: number): void {
    this.sql('DELETE FROM openCalls WHERE topicId = ?').run(topicId);
  }

  /** Oldest first. */
  of(topicId: number): OpenCall[] {
    return this.sql('SELECT * FROM openCalls WHERE topicId = ? ORDER BY at').all(topicId);
  }
}
