// Bundles the inspector into dist/web. What only one view needs is a chunk that loads with that view.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

rmSync('dist/web', { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: {
    index: 'web/index.html',
    icon: 'web/icon.svg',
    main: 'web/main.tsx',
    'layout-worker': 'elkjs/lib/elk-worker.min.js',
  },
  outdir: 'dist/web',
  chunkNames: '[name]-[hash]',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  logLevel: 'warning',
  metafile: true,
});

// The bundle holds copies of other people's code, so their licences ship beside it.
const bundled = Object.values(metafile.outputs)
  .flatMap(({ inputs }) => Object.keys(inputs))
  .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
const notices = [...new Set(bundled)].sort().map(noticeOf);
writeFileSync(
  'dist/THIRD-PARTY-LICENSES.txt',
  ['The inspector, in dist/web, holds minified copies of these packages.', ...notices].join(
    `\n\n${'='.repeat(80)}\n`,
  ),
);

function noticeOf(folder) {
  const { name, version, license, repository } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
  const text = readFileSync(join(folder, file), 'utf8').trim();
  return `${name} ${version} (${license})\nSource: ${repository?.url ?? repository}\n\n${text}`;
}
