import type { Statement } from 'better-sqlite3';
import type { Connection } from './database.js';

/** The one writer of a table. Each statement is prepared once, on first use. */
export abstract class Repository<Row> {
  readonly #statements = new Map<string, Statement<unknown[], unknown>>();

  constructor(private readonly db: Connection) {}

  protected sql<Result = Row>(source: string): Statement<unknown[], Result> {
    const statement = this.#statements.get(source) ?? this.db.prepare(source);
    this.#statements.set(source, statement);
    return statement as Statement<unknown[], Result>;
  }

  /** `a = @a, b = @b` for an object whose keys are columns named in our code. */
  protected assignments(changes: object): string {
    return Object.keys(changes)
      .map((column) => `${column} = @${column}`)
      .join(', ');
  }
}
