import { Repository } from './repository.js';

/** Each version of coppice that has run on this store, once its owner has been told of it. */
export class Versions extends Repository<string> {
  last(): string | undefined {
    return this.sql('SELECT version FROM versions ORDER BY rowid DESC LIMIT 1').pluck().get();
  }

  add(version: string): void {
    this.sql('INSERT INTO versions (version) VALUES (?)').run(version);
  }
}
