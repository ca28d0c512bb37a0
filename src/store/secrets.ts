import { randomBytes } from 'node:crypto';
import { Repository } from './repository.js';

/** Random values that are made once and must then survive restarts. */
export class Secrets extends Repository<string> {
  ensure(name: string): string {
    const known = this.sql('SELECT value FROM secrets WHERE name = ?').pluck().get(name);
    if (known) return known;
    const value = randomBytes(32).toString('base64url');
    this.set(name, value);
    return value;
  }

  set(name: string, value: string): void {
    this.sql('REPLACE INTO secrets (name, value) VALUES (?, ?)').run(name, value);
  }
}
