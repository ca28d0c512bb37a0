/** The little that guards read from disk. It is read on a tool call's path, so it is bounded. */
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { absolutePath } from '../../terminal/paths.js';

const MANIFESTS =
  'package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock requirements.txt requirements-dev.txt pyproject.toml Pipfile poetry.lock uv.lock Cargo.toml Cargo.lock';
const MAX_MANIFEST_BYTES = 2_000_000;

/** As `absolutePath`, but quick on the many words of a command that name no file, which would each throw there. */
export function follow(path: string): string {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return absolutePath('/', path);
  } catch {
    // Too long, or not a path at all.
  }
  const parent = dirname(path);
  return parent === path ? path : join(follow(parent), basename(path));
}

export function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** From the folder up to the root of its repository. */
export function manifests(start: string): string[] {
  const folder = resolve(start);
  const here = MANIFESTS.split(' ')
    .map((name) => join(folder, name))
    .filter(
      (file) => existsSync(file) && statSync(file).isFile() && statSync(file).size <= MAX_MANIFEST_BYTES,
    )
    .map((file) => readFileSync(file, 'utf8'));
  const isTop = dirname(folder) === folder || existsSync(join(folder, '.git'));
  return isTop ? here : [...here, ...manifests(dirname(folder))];
}
