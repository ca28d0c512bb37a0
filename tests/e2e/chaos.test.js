import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';
import { auditTopic, Witness } from '../../chaos/audit.js';

test('a short seeded chaos run loses nothing, repeats nothing and leaves nothing', {
  timeout: 180_000,
}, async () => {
  const flags = ['--messages=16', '--kills=5', '--topics=2', '--seed=2'];
  const output = await new Promise((resolve) => {
    execFile(process.execPath, ['chaos/run.js', ...flags], (_, stdout, stderr) => resolve(stdout + stderr));
  });
  expect(output).toMatch(
    /16 messages.*\nKills: [1-9] of the daemon, [1-9] of agents, [1-9] of tmux.*\n.*\nNone lost/,
  );
});

test('the audit finds what is lost, repeated, invented or out of order', () => {
  const witness = new Witness();
  for (const prompt of ['[message a] m1', '[message b] m2', '[message b] m2', '[message c] m3'])
    witness.observe({ prompt, prompts: [prompt], toolResults: [] });
  const replies = ['done m3', 'done m2', 'done m3', 'done m4'];
  expect(auditTopic({ accepted: ['m1', 'm2', 'm3', 'm4'], replies, seen: witness.seen })).toEqual([
    'lost: m1 had no reply',
    'repeated: the agent was given m2 again',
    'repeated: the reply to m3 came 2 times',
    'invented: the model never saw m4',
    'out of order or astray: m3,m2,m4',
  ]);
});
