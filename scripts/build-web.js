// Bundles the inspector into dist/web. What only one view needs is a chunk that loads with that view.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist/web', { recursive: true, force: true });

await build({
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
});
