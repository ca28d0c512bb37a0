import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test, vi } from 'vitest';
import { until, World } from '../support/world.js';
import { CODEX, POOL, silence } from './support.js';

const REDRAWN = fileURLToPath(new URL('redrawn-cli.js', import.meta.url));
const canaries = { intervalMinutes: 60 };

// The worlds run side by side, as each spends most of its time waiting, and so share the processor.
const PATIENCE_MS = 120_000;
vi.setConfig({ testTimeout: 1.5 * PATIENCE_MS });

async function createWorld({ onTestFinished }, config) {
  const world = await World.create(config);
  onTestFinished(() => world.close());
  return world;
}

/** A world with only Claude Code, which draws `to` in place of `from`. */
async function driftedWorld(context, from, to) {
  const world = await createWorld(context, ({ root }) => ({
    canaries,
    frameworkBinaryPaths: { 'claude-code': join(root, 'claude'), 'codex-cli': join(root, 'absent') },
  }));
  const real = world.sandbox.frameworkBinaryPaths['claude-code'];
  const script = `#!/bin/sh\n[ -t 1 ] || exec ${real} "$@"\nexec node ${REDRAWN} '${from}' '${to}' ${real} "$@"\n`;
  writeFileSync(join(world.root, 'claude'), script, { mode: 0o755 });
  // As before the upgrade: until the new signature is proved, no dialog can be answered.
  const projects = { [`${world.home}-files`]: { hasTrustDialogAccepted: true } };
  const state = JSON.stringify({ hasCompletedOnboarding: true, projects });
  writeFileSync(join(world.user, 'claude/.claude.json'), state);
  world.signatures = join(world.home, 'signatures.json');
  return world;
}

const found = (world, name) =>
  until(async () => (await world.get('/canaries')).find(({ check }) => check === name), PATIENCE_MS);

test.concurrent('every detector is proved on both CLIs, in spite of a bad saved signature', async (context) => {
  const world = await createWorld(context, { canaries, pool: { size: 1 } });
  writeFileSync(join(world.home, 'signatures.json'), '{"claude": {"marker": "?", "rule": "?"}}');
  await world.start();
  const reports = await until(async () => {
    const all = await world.get('/canaries');
    return (all.length === 10 || all.some(({ outcome }) => outcome !== 'pass')) && all;
  }, PATIENCE_MS);
  context.expect(reports.filter(({ outcome }) => outcome !== 'pass')).toEqual([]);
  context.expect(new Set(reports.flatMap(({ adapter }) => adapter ?? []))).toEqual(new Set([POOL, CODEX]));
});

test.concurrent('a canary gives its slot up to a caller', async (context) => {
  const world = await createWorld(context, { canaries: { intervalMinutes: 0.01 }, pool: { size: 1 } });
  world.when(({ api, said }) => api === 'messages' && said.includes('only this word'), silence);
  await world.start();
  const held = await until(() => world.requests.find(({ api }) => api === 'messages'), PATIENCE_MS);
  const { body } = await world.http('/completions', { prompt: 'mine', adapter: POOL });
  context.expect([body.text, held.signal.aborted]).toEqual(['echo: mine', true]);
});

test.concurrent('a prompt that has drifted is derived anew, saved, and used by sessions', async (context) => {
  const world = await (await driftedWorld(context, '❯─', '▶═')).start();
  context.expect((await found(world, 'ready-prompt')).outcome).toBe('self-healed');
  await world.stop();
  world.configure({ ...world.config, canaries: { intervalMinutes: 0 } });
  await world.start();
  context.expect((await world.say('t', 'hello')).reply).toBe('echo: hello');
});

test.concurrent.for([
  [true, 'llm-confirmed'],
  [false, 'fail'],
])('a model that judges an unframed prompt ready: %s gives %s', async ([ready, outcome], context) => {
  const world = await driftedWorld(context, '─', ' ');
  world.when('idle at an empty input prompt', { text: JSON.stringify({ ready }) });
  if (!ready) world.when('only this word', { text: 'No.' });
  await world.start();
  context.expect((await found(world, 'ready-prompt')).outcome).toBe(outcome);
  context.expect((await found(world, 'round-trip')).outcome).toBe(ready ? 'pass' : 'fail');
  context.expect(existsSync(world.signatures)).toBe(ready);
});

test.concurrent('a CLI that has stopped firing a hook, reporting usage and keeping transcripts is found out, as is its upgrade', async (context) => {
  const world = await createWorld(context, ({ root }) => ({
    canaries,
    frameworkBinaryPaths: { 'claude-code': join(root, 'claude'), 'codex-cli': join(root, 'absent') },
  }));
  const real = world.sandbox.frameworkBinaryPaths['claude-code'];
  const script = `#!/bin/sh
[ "$1" = -p ] && { ${real} "$@" | sed -u 's/"input_tokens"/"tokens_in"/g'; exit; }
for argument; do
  case $argument in --settings=*) sed -i 's/"SessionStart"/"SessionEnd"/' "\${argument#*=}" ;; esac
done
export CLAUDE_CODE_SKIP_PROMPT_HISTORY=1
exec ${real} "$@"
`;
  writeFileSync(join(world.root, 'claude'), script, { mode: 0o755 });
  await world.start();
  await found(world, 'transcript-layout');
  const reports = await world.get('/canaries');
  context.expect(Object.fromEntries(reports.map((it) => [it.check, it.detail ?? it.outcome]))).toEqual({
    'round-trip': 'pass',
    'event-vocabulary': 'missing: turn-end',
    'ready-prompt': 'pass',
    'hook-contract': 'missing: opened',
    'transcript-layout': 'missing: the transcript',
  });

  writeFileSync(join(world.root, 'claude.new'), `#!/bin/sh\nexec ${real} "$@"\n`, { mode: 0o755 });
  renameSync(join(world.root, 'claude.new'), join(world.root, 'claude'));
  const proofs = await world.events('canary.*');
  await until(() => proofs.length === 5, PATIENCE_MS);
  context.expect(proofs.map(({ subject }) => subject)).toEqual(Array(5).fill('canary.pass'));
});
