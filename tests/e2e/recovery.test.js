import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRunning } from '../../dist/terminal/processes.js';
import { FRAMEWORKS, gate, until, World } from '../support/world.js';

describe.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  beforeAll(async () => {
    world = await World.start({ framework });
  });
  afterAll(() => world.close());

  const inWorkspace = (name) => join(world.workspace, name);
  /** How often the agent's history holds `text`, at the model's last request. */
  const timesSeen = (text) => world.requests.at(-1).prompts.join().split(text).length - 1;
  const allow = async (topic) =>
    world.http(`/approvals/${(await world.approval(topic)).id}`, { decision: 'allow' });
  const pidOf = async (topic) => (await world.session(topic, 'idle')).pid;
  const hookCalls = (pane) =>
    readdirSync(join(world.home, 'panes', pane, 'calls')).filter((name) => name.endsWith('.ready'));
  const filesNamed = (part) =>
    readdirSync(world.user, { recursive: true })
      .filter((name) => name.endsWith(`${part}.jsonl`))
      .map((name) => join(world.user, name));

  describe('SIGKILL of the daemon', () => {
    test('at any instant around a turn loses nothing and repeats nothing', async () => {
      await world.say('d', 'warm up');
      const pid = await pidOf('d');
      // Each of these is the last thing that happens before a kill.
      const instants = [
        () => {},
        () => until(async () => (await world.messages('d')).at(-1).status !== 'queued'),
        (text) => world.asked(text),
        (_, id) => world.ended('d', id),
      ];
      for (const [n, instant] of instants.entries()) {
        const text = `instant ${n}.`;
        const id = await world.post('d', text);
        await instant(text, id);
        await world.kill();
        await world.start();
        expect((await world.ended('d', id)).reply).toBe(`echo: ${text}`);
        expect(world.requests.filter(({ said }) => said === text)).toHaveLength(1);
      }
      expect(await pidOf('d')).toBe(pid);
      expect(await world.messages('d')).toHaveLength(1 + instants.length);
    });

    test.each([
      [{ text: 'while you were out' }, { status: 'answered', reply: 'while you were out' }],
      [{ error: 'overloaded' }, { status: 'failed', error: { code: 'server' } }],
    ])('does not lose a turn that ends while it is down', async (answer, outcome) => {
      const held = gate();
      const mend = world.when(`held ${outcome.status}`, () => held);
      const id = await world.post('d', `held ${outcome.status}`);
      await world.asked(`held ${outcome.status}`);
      const pane = await world.pane('d');
      await world.kill();
      held.open(answer);
      await until(async () => /were out|capacity|529/.test((await world.terminal.look(pane)).lines.join()));
      await world.start();
      expect(await world.ended('d', id)).toMatchObject(outcome);
      mend();
    });

    test('holds a tool that is called while it is down, and keeps an open approval answerable', async () => {
      const held = gate();
      world.when('guarded', ({ toolResults }) => (toolResults.length > 0 ? { text: 'done' } : held));
      const id = await world.post('d', 'guarded');
      await world.asked('guarded');
      await world.session('d', 'busy');
      const pane = await world.pane('d');
      await until(() => hookCalls(pane).length === 0);
      await world.kill();
      held.open({ shell: 'echo ran >> guarded; until [ -e go ]; do sleep 0.05; done', escalate: true });
      await until(() => hookCalls(pane).length > 0);

      await world.start();
      const approval = await world.approval('d');
      await world.kill();
      await world.start();
      expect(await world.get('/approvals')).toEqual([approval]);
      expect(existsSync(inWorkspace('guarded'))).toBe(false);

      await allow('d');
      await until(() => existsSync(inWorkspace('guarded')));
      await world.kill();
      await world.start();
      writeFileSync(inWorkspace('go'), '');
      expect((await world.ended('d', id)).reply).toBe('done');
      expect(readFileSync(inWorkspace('guarded'), 'utf8')).toBe('ran\n');
    });
  });

  describe('SIGKILL of the agent', () => {
    test('when idle brings it back with all that it had said, and no text reaches a shell', async () => {
      await world.say('a', 'alpha');
      const pid = await pidOf('a');
      process.kill(pid, 'SIGKILL');
      expect((await world.say('a', 'touch marker')).status).toBe('answered');
      expect(world.requests.at(-1).body).toContain('echo: alpha');
      expect(await pidOf('a')).not.toBe(pid);
      expect(existsSync(inWorkspace('marker'))).toBe(false);
    });

    test('mid-tool ends its children, resumes it, tells it so, and the turn is answered', async () => {
      world.when('long job', {
        shell: `trap '' HUP TERM; echo $$ > child.new; mv child.new child; sleep 600`,
        escalate: true,
      });
      world.when('You were cut off', { text: 'carried on' });
      const id = await world.post('a', 'long job');
      await allow('a');
      await until(() => existsSync(inWorkspace('child')));
      const child = Number(readFileSync(inWorkspace('child'), 'utf8'));
      const { conversation } = world.requests.at(-1);
      await until(() => readFileSync(filesNamed(conversation)[0], 'utf8').includes('child.new'));
      expect(isRunning(child)).toBe(true);

      process.kill((await world.session('a', 'busy')).pid, 'SIGKILL');
      expect((await world.ended('a', id)).reply).toBe('carried on');
      expect(world.requests.at(-1).conversation).toBe(conversation);
      expect(timesSeen('long job')).toBe(1);
      expect(isRunning(child)).toBe(false);
      expect((await world.session('a', 'idle')).model).toBe(world.requests.at(-1).model);
    });

    test('after /clear resumes the new conversation', async () => {
      for (const text of ['/clear', 'beta']) await world.say('a', text);
      const { conversation } = world.requests.at(-1);
      await until(() =>
        filesNamed(conversation).some((file) => readFileSync(file, 'utf8').includes('echo: beta')),
      );
      process.kill(await pidOf('a'), 'SIGKILL');
      await world.say('a', 'gamma');
      expect(world.requests.at(-1).conversation).toBe(conversation);
      expect([timesSeen('alpha'), timesSeen('beta')]).toEqual([0, 1]);
    });

    test.each([
      ['gone', (file) => rmSync(file)],
      ['unreadable', (file) => writeFileSync(file, 'rubbish\n')],
    ])(
      "with its transcript %s starts a fresh one on the topic's memory, and says so",
      async (how, damage) => {
        const { conversation } = world.requests.at(-1);
        await until(() => filesNamed(conversation).length > 0);
        const pid = await pidOf('a');
        process.kill(pid, 'SIGSTOP');
        filesNamed(conversation).forEach(damage);
        process.kill(pid, 'SIGKILL');
        await until(() => !isRunning(pid));
        expect(await world.say('a', how)).toMatchObject({
          reply: `echo: ${how}`,
          notice: expect.stringContaining('could not be resumed'),
        });
        expect(world.requests.at(-1).prompt).toContain('echo: gamma');
        expect(timesSeen('alpha')).toBe(0);
      },
    );

    test('by the same message every time fails that message, and the queue moves on', async () => {
      const mend = world.when(
        ({ said }) => /poison|cut off/.test(said),
        async () => {
          process.kill((await world.session('p', 'busy')).pid, 'SIGKILL');
          return gate();
        },
      );
      const [poison, next] = [await world.post('p', 'poison'), await world.post('p', 'wholesome')];
      expect(await world.ended('p', poison)).toMatchObject({
        status: 'failed',
        error: { code: 'agent_crashed' },
      });
      expect((await world.ended('p', next)).reply).toBe('echo: wholesome');
      mend();
    });
  });

  test.each([
    ['the tmux server dies', false],
    ['the machine reboots', true],
  ])('when %s, topics with work come back and the others wait for a message', async (text, reboots) => {
    await world.say('rests', `before ${text}`);
    const mend = world.when(`work as ${text}`, () => gate());
    const id = await world.post('works', `work as ${text}`);
    await world.asked(`work as ${text}`);
    mend();
    const server = Number(await world.tmux('display-message', '-p', '#{pid}'));
    if (reboots) await world.kill();
    process.kill(server, 'SIGKILL');
    if (reboots) await world.terminal.closeAll().then(() => world.start());

    expect((await world.ended('works', id)).status).toBe('answered');
    expect(timesSeen(`work as ${text}`)).toBe(1);
    await expect
      .poll(async () => (await world.get('/sessions')).map(({ topic }) => topic))
      .toEqual(['works']);
    await world.say('rests', 'after');
    expect(world.requests.at(-1).body).toContain(`echo: before ${text}`);
  });

  test('a crashed actor is restarted mid-turn on the same pane, and other topics notice nothing', async () => {
    const held = gate();
    world.when('through a crash', () => held);
    const pid = await pidOf('works');
    const id = await world.post('works', 'through a crash');
    await world.asked('through a crash');
    const events = await world.events('session.>');
    const restarts = await world.events('supervisor.child.started');

    // More crashes than its supervisor's budget, so the whole topic is brought back too.
    for (let crashes = 0; crashes < 7; crashes++) {
      await until(
        async () =>
          (await world.http('/tree/kill', { path: 'root/topics/topic:works/session' })).status === 202,
      );
    }
    for (const path of ['root/core/inbox', 'root/sentinels/waker']) await world.http('/tree/kill', { path });
    held.open({ text: 'whole' });
    expect((await world.ended('works', id)).reply).toBe('whole');
    expect(await pidOf('works')).toBe(pid);
    expect(restarts.map(({ payload }) => payload.path)).toContain('root/topics/topic:works');
    expect(new Set(events.map(({ payload }) => payload.topic))).toEqual(new Set(['works']));
    expect((await world.say('rests', 'still here')).reply).toBe('echo: still here');
  });
});
