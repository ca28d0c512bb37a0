// Fails if a folder under src imports from a layer above its own.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const LAYERS = [
  ['cli'],
  ['app', 'demo'],
  ['bridges', 'actors'],
  ['machines', 'frameworks', 'store'],
  ['terminal', 'policies'],
  ['supervisors', 'bus'],
];

const source = process.argv[2] ?? 'src';
const folderOf = (path) => relative(source, path).split(sep)[0];
const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

const faults = readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => join(source, file))
  .flatMap((file) => {
    if (layerOf(file) < 0) return `${file} is in no layer: add its folder to scripts/check-imports.js`;
    return [...readFileSync(file, 'utf8').matchAll(/(?:from |import\(?\s*)'(\.[^']+)'/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((target) => layerOf(target) < layerOf(file))
      .map((target) => `${file} imports ${target}, which is in a higher layer`);
  });

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
