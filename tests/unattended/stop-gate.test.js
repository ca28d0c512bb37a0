import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gatherEvidence } from '../../src/actors/unattended/evidence.js';
import { startRun } from '../../src/actors/unattended/runs.js';
import { evaluateStop } from '../../src/actors/unattended/stop-gate.js';
import { decideStop } from '../../src/policies/stop-gate.js';
import { MINUTE, pass, simulate } from './simulation.js';

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'coppice-gate-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of files) writeFileSync(join(folder, name), `in ${name}`);
  return folder;
}

async function gate(settings) {
  const world = await simulate(settings, () => []).start();
  world.runtime.config.workspace = folderWith(['PLAN.md']);
  const { topicId } = startRun(world.runtime, { prompt: 'build it' });
  return Object.assign(world, {
    notices: () => world.heard(/^notice\./),
    async rule(answer, id = topicId) {
      world.judge = () => answer;
      const ruling = await evaluateStop(world.runtime, id, 'I will stop here.', new AbortController().signal);
      await pass();
      return ruling;
    },
  });
}

const EARLY = { ground: 'plan_next_step', evidence: 'PLAN.md' };

test('in shadow the gate blocks nothing, and tells the owner once in half an hour', async () => {
  const world = await gate({});
  for (let stops = 0; stops < 3; stops++)
    expect(await world.rule(EARLY)).toEqual({ mode: 'shadow', decision: 'continue', ...EARLY });
  expect(world.notices()).toMatchObject([{ text: expect.stringContaining('Goal: build it') }]);
  await pass(31 * MINUTE);
  await world.rule({ ground: 'work_complete' });
  expect(world.notices()).toHaveLength(1);
  await world.rule({ ground: 'too_little_signal' });
  expect(world.notices()).toHaveLength(2);
});

test.each([
  [{}, 0],
  [{ unattendedOnly: false }, 1],
  [{ unattendedOnly: false, enabled: false }, 0],
])('with notifyOnStop %j, a chat topic gives %i notices', async (notifyOnStop, count) => {
  const world = await gate({ monitoring: { notifyOnStop } });
  await world.rule(EARLY, world.runtime.store.topics.ensure('chat').id);
  expect(world.notices()).toHaveLength(count);
});

test.each([[{ ground: 'felt_like_it' }], ['prose'], [undefined]])(
  'the answer %j fails open',
  async (answer) => {
    const world = await gate({ stopGate: { mode: 'enforce' } });
    expect(await world.rule(answer)).toEqual({ mode: 'enforce', decision: 'allow', ground: 'no_judgement' });
  },
);

test.each([
  ['incremental_commit', 'abc1234', 'continue'],
  ['incremental_commit', 'a.txt', 'allow'],
  ['durable_artifacts', 'a.txt', 'continue'],
  ['durable_artifacts', null, 'allow'],
])('%s citing %s gives %s', (ground, evidence, decision) => {
  const known = { files: [{ path: 'a.txt' }], commits: [{ id: 'abc1234' }] };
  expect(decideStop({ ground, evidence }, known).decision).toBe(decision);
});

test('evidence is the plans, and the files and commits that are new', async () => {
  const folder = folderWith(['TODO.md', 'old.txt', 'new.txt']);
  for (const name of ['TODO.md', 'old.txt']) utimesSync(join(folder, name), 1, 1);
  symlinkSync('old.txt', join(folder, 'plan-link.md'));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@t', ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH },
    });
  git('init', '-q', '-b', 'main');
  git('commit', '--allow-empty', '-m', 'First step');

  expect(await gatherEvidence(folder, Date.now() - MINUTE)).toEqual({
    files: [{ path: 'TODO.md', excerpt: 'in TODO.md' }, { path: 'new.txt' }],
    commits: [{ id: expect.stringMatching(/^[0-9a-f]+$/), subject: 'First step' }],
  });
});
