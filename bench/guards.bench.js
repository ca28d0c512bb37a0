// Commands here are only judged, never run. The yardstick is the least that a guard in a hook of its own would cost.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { guardsSettings } from '../dist/actors/guards/settings.js';
import { ToolGuards } from '../dist/actors/guards/tool-guards.js';
import { Bus } from '../dist/bus/index.js';
import { shell, TABLE } from '../tests/guards/grounds.js';
import { sideBySide, timed } from './measure.js';

const everyday = TABLE.filter(({ label }) => label === 'pass').map(({ command }) => command);
const WORK = {
  'an everyday command': (round) => everyday[round % everyday.length],
  'a line of ten commands': () =>
    'cd src && git add a.js b.js && npm test 2>&1 | tail -n 20; rm -rf ./build; '.repeat(2),
  'a 50 KB here-document': () =>
    `cat > notes.md <<'EOF'\n${'A line of a long file, forty letters in.\n'.repeat(1250)}EOF`,
};

export default async function* () {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'coppice-bench-')));
  const config = { ...guardsSettings.parse({}), files: `${workspace}-files`, workspaces: {} };
  const runtime = { config, home: `${workspace}-home`, bus: new Bus(), log: { info() {} } };
  const guards = new ToolGuards(runtime, { topicId: 1, workspace, permissions: 'autonomous' });
  for (const [name, commandOf] of Object.entries(WORK)) {
    const judge = (round) =>
      timed(() => guards.judge({ type: 'tool', call: shell(commandOf(round)), input: {} }));
    const startShell = () => timed(() => spawnSync('/bin/sh', ['-c', ':']));
    const [ours, theirs] = await sideBySide([judge, startShell], { rounds: 300, warmUp: 20 });
    yield { work: `All guards on ${name}`, ours, yardstick: 'an empty hook process', theirs, goal: '< 2 ms' };
  }
  rmSync(workspace, { recursive: true });
}
