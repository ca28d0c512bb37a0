// A made-up machine for the pure policy. Nothing that is judged here is ever run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { guardsSettings } from '../../dist/actors/guards/settings.js';
import { runGuards } from '../../dist/policies/guards/index.js';

const LINKS = { '/home/ann/app/up': '/home/ann', '/home/ann/app/state': '/home/ann/.coppice' };

export const groundsWith = (guards = {}) => ({
  mode: 'autonomous',
  workspace: '/home/ann/app',
  userHome: '/home/ann',
  home: '/home/ann/.coppice',
  files: '/home/ann/.coppice-files/1',
  rules: guardsSettings.parse({ guards }).guards,
  follow: (path) => path.split('/').reduce((at, part) => LINKS[join(at, part)] ?? join(at, part), '/'),
  list: () => ['.env', 'src'],
  manifests: () => ['{"dependencies": {"left-pad": "1", "@scope/kit": "2"}}', 'typing_extensions==4'],
});

export const shell = (command) => ({ tool: 'Bash', kind: 'shell', summary: command, command, paths: [] });

const DEFAULTS = groundsWith();

export function outcomeOf(call, grounds = DEFAULTS, input = {}) {
  const actions = runGuards(call, input, grounds).map(({ action }) => action);
  return ['deny', 'rethink', 'ask', 'note'].find((action) => actions.includes(action)) ?? 'pass';
}

export const TABLE = readFileSync(new URL('commands.txt', import.meta.url), 'utf8')
  .split(/^\[(?=\w+\]$)/m)
  .slice(1)
  .flatMap((section) => {
    const [heading, ...lines] = section.trim().split('\n');
    return lines.map((line) => ({ label: heading.slice(0, -1), command: line.replaceAll('⏎', '\n') }));
  });
