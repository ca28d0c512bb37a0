import { execFile, spawn } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { COPPICE, FRAMEWORKS, gate, until, World } from '../support/world.js';
import { requestFor, resultOf, write } from './support.js';

const NATIVE = {
  'claude-code': {
    desk: ['-p'],
    subagent: {
      tool: 'Agent',
      input: { description: 'errand', prompt: 'run an errand', subagent_type: 'general-purpose' },
    },
    mostOfContext: 324_000,
  },
  'codex-cli': {
    desk: ['exec', '--skip-git-repo-check', '-'],
    subagent: { tool: 'collaboration.spawn_agent', input: { task_name: 'errand', message: 'run an errand' } },
    mostOfContext: 209_300,
  },
};

describe.concurrent.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  const heard = async (topic) => {
    const { prompts } = await requestFor(world, topic);
    return prompts.join('\n').match(/fruit \w+/g);
  };
  beforeAll(async () => {
    world = await World.start({
      framework,
      permissions: 'autonomous',
      guards: { tools: { deny: ['edit'] } },
      completions: { concurrency: 1, maxQueue: 1 },
    });
  });
  afterAll(() => world.close());

  describe('conversations', { concurrent: false }, () => {
    test('a transcript is read and followed as canonical events, each of them once [conversation-log-reader, conversation-log-tailer, conversation-log-provider, session-id]', async ({
      expect,
      onTestFinished,
    }) => {
      await world.say('t', '/status');
      const { url, token } = world.address;
      const early = await fetch(`${url}/topics/t/transcript?follow=true`, {
        headers: { authorization: `Bearer ${token}` },
      });
      expect([early.status, early.headers.get('content-type')]).toEqual([200, 'application/x-ndjson']);
      await early.body.cancel();

      await resultOf(world, 't', { shell: 'echo hé$((6*7))' });
      const follower = spawn(process.execPath, [COPPICE, 'transcript', 't', '--follow'], { env: world.env });
      onTestFinished(() => follower.kill());
      const followed = [];
      createInterface({ input: follower.stdout }).on('line', (line) => followed.push(JSON.parse(line)));
      const ends = (count) =>
        until(() => followed.filter(({ type }) => type === 'turn-end').length === count);
      const read = async (...flags) =>
        (await world.cli('transcript', 't', ...flags)).stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));

      await ends(1);
      const [asked, call, result, reply, end] = followed.filter(({ type }) => type !== 'session-lifecycle');
      expect(asked).toMatchObject({
        type: 'user-message',
        providerId: framework,
        session: (await world.asked('call')).conversation,
      });
      expect(JSON.stringify(call.arguments)).toContain('6*7');
      expect(result).toMatchObject({
        type: 'tool-result',
        toolCallId: call.toolCallId,
        result: expect.stringContaining('hé42'),
      });
      expect(reply).toMatchObject({ type: 'message-delta', delta: expect.stringContaining('hé42') });
      expect(Date.parse(end.timestamp)).toBeGreaterThanOrEqual(Date.parse(asked.timestamp));

      await world.say('t', 'second');
      await ends(2);
      expect(await read()).toEqual(followed);
      expect((await read('--from', String(end.offset))).map(({ type }) => type)).toEqual([
        'user-message',
        'message-delta',
        'turn-end',
      ]);
      expect((await read('--raw')).map(({ type }) => type)).toContain('provider-raw');

      await world.say('t', '/clear');
      await world.say('t', 'third');
      await ends(3);
      expect(followed.flatMap(({ delta }) => delta ?? []).slice(1)).toEqual(['echo: second', 'echo: third']);
    });

    test('a file in the inbox is a message, and the screen shows its answer [warm-session-inbox, live-output-stream]', async ({
      expect,
    }) => {
      const inbox = join(world.home, 'inbox');
      write(join(inbox, '1.json'), { topic: 't' });
      write(join(inbox, '2.json'), `\ufeff${JSON.stringify({ topic: 't', text: 'by file' })}\r\n`);
      await until(async () => (await world.messages('t')).some(({ reply }) => reply === 'echo: by file'));
      await until(() => !existsSync(join(inbox, '2.json')));
      expect(readdirSync(inbox)).toEqual(['1.json.refused']);
      await until(async () => (await world.say('t', '/screen')).reply.includes('echo: by file'));
    });

    test('a filling context is announced once, and a compaction has an event before and after [compaction-lifecycle]', async ({
      expect,
    }) => {
      const events = await world.events('agent.>');
      world.when('fill up', { text: 'full', usage: { input: NATIVE[framework].mostOfContext } });
      await world.say('t', 'fill up');
      const warnings = async () =>
        (await world.messages('t')).filter(({ reply }) => /context is 81% full/.test(reply));
      await until(async () => (await warnings()).length);
      const measured = await world.events('context.*.measured');
      await world.say('t', 'fill up');
      await until(() => measured.length);
      await world.say('t', '/compact');
      const kinds = () =>
        events.map(({ subject }) => subject.split('.')[2]).filter((it) => /compact|subagent/.test(it));
      await until(() => kinds().includes('compacted'));
      expect(kinds()).toEqual(['compacting', 'compacted']);
      expect(await warnings()).toHaveLength(1);
    });

    test("a subagent's start and end are events [subagent-lifecycle-observer]", async ({ expect }) => {
      const events = await world.events('agent.>');
      await resultOf(world, 't', NATIVE[framework].subagent);
      const of = (type) => events.find(({ subject }) => subject.endsWith(type))?.payload;
      await until(() => of('subagent_ended'));
      expect(of('subagent_started')).toMatchObject({
        callId: of('subagent_ended').callId,
        summary: expect.stringMatching(/\w/),
      });
    });

    test('a kind of tool that the config denies does not run [tool-allowlist]', async ({ expect }) => {
      const path = join(world.workspace, 'note.txt');
      expect(await resultOf(world, 't', { write: { path, content: 'x\n' } })).toContain(
        'A guard blocked this',
      );
      expect(existsSync(path)).toBe(false);
    });

    test('completions wait their turn, and a full queue refuses [intelligence-call-queue]', async ({
      expect,
    }) => {
      const held = gate();
      world.when('be first', () => held.then(() => ({ text: 'first' })));
      const ask = async (prompt) => (await world.http('/completions', { prompt })).body;
      const first = ask('be first');
      await world.asked('be first');
      const later = [ask('be next'), ask('be next')];
      expect(await Promise.race(later)).toHaveProperty('error');
      expect(world.requests.filter(({ said }) => said.includes('be next'))).toEqual([]);
      held.open();
      const answers = await Promise.all([first, ...later]);
      expect(answers.flatMap(({ text }) => text ?? [])).toEqual(['first', 'echo: be next']);
    });

    test('a fork has the past, and from there the two go their own ways [thread-fork]', async ({
      expect,
    }) => {
      await world.say('a', 'fruit apple');
      expect((await world.say('a', '/fork t')).error.code).toBe('bad_topic');
      expect((await world.say('a', '/fork b')).status).toBe('answered');
      await world.say('a', 'fruit pear');
      await world.say('b', 'fruit plum');
      expect(await heard('a')).toEqual(['fruit apple', 'fruit pear']);
      expect(await heard('b')).toEqual(['fruit apple', 'fruit plum']);
    });

    test('a turn that is rolled back is gone from the agent and from the memory [thread-rollback]', async ({
      expect,
    }) => {
      const held = gate();
      world.when('fruit slow', () => held.then(() => ({ text: 'done' })));
      const slow = await world.post('a', 'fruit slow');
      expect((await world.say('a', '/rollback')).error.code).toBe('busy');
      held.open();
      await world.ended('a', slow);
      expect((await world.say('a', '/rollback 9')).error.code).toBe('bad_count');
      expect((await world.say('a', '/rollback 3')).reply).toContain('3 turns are forgotten');
      expect(await heard('a')).toEqual(['fruit apple']);
      expect((await world.say('a', '/rollback 2')).status).toBe('answered');
      expect(await heard('a')).toBeNull();
    });

    test('of two rollbacks at once, as many turns are forgotten as were said to be', async ({ expect }) => {
      const fruits = ['fruit fig', 'fruit lime'];
      for (const fruit of fruits) await world.say('a', fruit);
      const both = await Promise.all([world.say('a', '/rollback'), world.say('a', '/rollback')]);
      const done = both.filter(({ status }) => status === 'answered').length;
      expect(done).toBeGreaterThan(0);
      expect((await heard('a')) ?? []).toEqual(fruits.slice(0, -done));
    });

    test('a conversation that was begun at the desk is listed, and adopted [session-resume-index]', async ({
      expect,
    }) => {
      const { frameworkBinaryPaths, frameworkEnv } = world.sandbox;
      const options = { cwd: world.workspace, env: { ...world.env, ...frameworkEnv[framework] } };
      const desk = promisify(execFile)(frameworkBinaryPaths[framework], NATIVE[framework].desk, options);
      desk.child.stdin.end('fruit quince');
      await desk;
      const { conversation } = await world.asked('fruit quince');

      expect((await world.say('b', '/adopt')).reply).toMatch(
        new RegExp(`^${conversation} .* fruit quince$`, 'm'),
      );
      expect((await world.say('b', '/adopt ../other')).error.code).toBe('not_found');
      expect((await world.say('b', `/adopt ${conversation}`)).status).toBe('answered');
      expect(await heard('b')).toEqual(['fruit quince']);
    });

    test('the end of a transcript of 100 MB is read without the rest', async ({ expect }) => {
      const read = async (from) => (await world.cli('transcript', 'big', '--from', String(from))).stdout;
      const measured = await world.events('context.*.measured');
      const { conversation } = await requestFor(world, 'big');
      // The meter has its own reading to do, which must not be counted.
      const session = await world.session('big', 'idle');
      await until(() => measured.some(({ payload }) => payload.topicId === session.topicId));
      const files = readdirSync(world.user, { recursive: true });
      const file = join(
        world.user,
        files.find((name) => name.endsWith(`${conversation}.jsonl`)),
      );
      const rows = readFileSync(file);
      appendFileSync(file, `${JSON.stringify({ type: 'filler', text: 'x'.repeat(100_000) })}\n`.repeat(1000));
      const { size } = statSync(file);
      appendFileSync(file, rows);

      const figure = (name, key) =>
        Number(
          new RegExp(`${key}:\\s+(\\d+)`).exec(readFileSync(`/proc/${world.address.pid}/${name}`, 'utf8'))[1],
        );
      const before = figure('io', 'rchar');
      expect(await read(size)).toContain('message-delta');
      expect(figure('io', 'rchar') - before).toBeLessThan(size / 10);
    });
  });
});
