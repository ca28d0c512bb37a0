import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { formatOf, openDatabase } from '../../dist/store/database.js';
import { MIGRATIONS } from '../../dist/store/migrations/index.js';

const RELEASED = 'tests/store/formats';
const FIRST = 'CREATE TABLE runs (name TEXT); INSERT INTO runs VALUES (1)';
const SECOND = 'INSERT INTO runs VALUES (2)';

let folder;
let path;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'coppice-store-'));
  path = join(folder, 'store.db');
});
afterEach(() => rmSync(folder, { recursive: true }));

function runsAfter(migrations) {
  const db = openDatabase(path, migrations);
  const runs = db.prepare('SELECT name FROM runs').pluck().all();
  db.close();
  return runs;
}

test('each migration is applied once', () => {
  expect(runsAfter([FIRST])).toEqual(['1']);
  expect(runsAfter([FIRST, SECOND])).toEqual(['1', '2']);
  expect(runsAfter([FIRST, SECOND])).toEqual(['1', '2']);
});

test('a migration that fails leaves nothing of itself, and is tried again', () => {
  expect(() => runsAfter([FIRST, `${SECOND}; SELECT * FROM missing`])).toThrow('no such table');
  expect(runsAfter([FIRST])).toEqual(['1']);
  expect(runsAfter([FIRST, SECOND])).toEqual(['1', '2']);
});

test('a newer store is refused untouched', () => {
  runsAfter([FIRST, SECOND]);
  const bytes = readFileSync(path);
  expect(() => runsAfter([FIRST])).toThrow(/format 2.*reads up to 1.*Upgrade/);
  expect(readFileSync(path).equals(bytes)).toBe(true);
  expect(readdirSync(folder)).toEqual(['store.db']);
});

test("every released format, and today's, upgrades to today's schema with its rows whole", () => {
  execFileSync(process.execPath, ['scripts/store-fixture.js', folder]);
  const fixtures = [folder, RELEASED]
    .filter(existsSync)
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)));
  const schemaOf = (db) => db.prepare('SELECT name, sql FROM sqlite_schema ORDER BY name').all();
  const rowsOf = (db) =>
    Object.fromEntries(
      db
        .prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")
        .all()
        .map(({ name }) => [name, db.prepare(`SELECT * FROM "${name}"`).all()]),
    );

  for (const [index, fixture] of fixtures.entries()) {
    const old = new Database(path + index).exec(readFileSync(fixture, 'utf8'));
    const rows = rowsOf(old);
    old.close();
    const db = openDatabase(path + index);
    expect(rows.messages, fixture).toHaveLength(1);
    expect(rowsOf(db), fixture).toMatchObject(rows);
    expect(schemaOf(db), fixture).toEqual(schemaOf(openDatabase(':memory:')));
    expect([formatOf(db), db.pragma('integrity_check', { simple: true })]).toEqual([MIGRATIONS.length, 'ok']);
    db.close();
  }
});
