// Writes today's store format, with a sample row in every table, as a fixture for the upgrade tests. Run it once
// for each release that adds a migration, after a build: `node scripts/store-fixture.js [folder]`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatOf, openDatabase } from '../dist/store/database.js';

const SAMPLES = { INTEGER: '1', INT: '1', REAL: '1.5', BLOB: "x'01'" };

const db = openDatabase(':memory:');
const schema = db.prepare("SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'").all();
const rows = schema
  .filter(({ type }) => type === 'table')
  .map(({ name }) => {
    const values = db
      .pragma(`table_info("${name}")`)
      .map((column) => SAMPLES[column.type] ?? `'${column.name}'`);
    return `INSERT INTO "${name}" VALUES (${values.join(', ')})`;
  });
const format = formatOf(db);
const statements = [
  'BEGIN',
  'PRAGMA defer_foreign_keys = ON',
  ...schema.filter(({ type }) => type !== 'trigger').map(({ sql }) => sql),
  ...rows,
  ...schema.filter(({ type }) => type === 'trigger').map(({ sql }) => sql),
  `PRAGMA user_version = ${format}`,
  'COMMIT',
];

const folder = process.argv[2] ?? 'tests/store/formats';
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, `${format}.sql`), statements.map((statement) => `${statement};\n`).join(''));
