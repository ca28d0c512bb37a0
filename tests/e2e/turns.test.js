import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FRAMEWORKS, gate, until, World } from '../support/world.js';

describe.each(FRAMEWORKS)('%s', (framework) => {
  let world;
  beforeAll(async () => {
    world = await World.start({ framework, permissions: 'autonomous' });
  });
  afterAll(() => world.close());

  const box = async (topic, check) => {
    const pane = await world.pane(topic);
    await until(async () => check((await world.terminal.look(pane)).lines.join('\n')));
    return pane;
  };

  describe('a turn', () => {
    test('is answered by the real CLI, and each state on the way is an event [hook-event-receiver, process-lifecycle]', async () => {
      const events = await world.events('session.>');
      expect(await world.say('t', 'hello')).toMatchObject({
        status: 'answered',
        reply: 'echo: hello',
        error: null,
      });
      const session = await world.session('t', 'idle');
      expect(session).toMatchObject({ framework, model: expect.stringMatching(/^(claude|gpt)-/) });
      expect(readFileSync(`/proc/${session.pid}/comm`, 'utf8')).toMatch(/^(claude|codex)/);
      const states = () =>
        events.map(({ subject }) => subject.split('.')[2]).filter((word) => word !== 'updated');
      await expect.poll(states).toEqual(['starting', 'busy', 'idle']);
    });

    test('has the exact reply, with 300 lines of code and CJK', async () => {
      const lines = Array.from(
        { length: 300 },
        (_, n) => `\tconst 变量${n} = "${'é🙂<&>\\n'.repeat(20)}";  `,
      );
      const text = `\`\`\`ts\n${lines.join('\n')}\n\`\`\`\n❯ 1. Yes\nesc to interrupt\n完了`;
      world.when('write code', { text });
      expect((await world.say('t', 'write code')).reply).toBe(text);
    });

    test('runs after those before it, one at a time [input-injection]', async () => {
      const texts = Array.from({ length: 50 }, (_, n) => `one ${n}\ntwo`);
      const ids = [];
      for (const text of texts) ids.push(await world.post('t', text));
      await world.ended('t', ids.at(-1));
      const turns = (await world.messages('t')).slice(-50);
      expect(turns.map(({ reply }) => reply)).toEqual(texts.map((text) => `echo: ${text}`));
      expect(world.requests.slice(-50).map(({ said }) => said)).toEqual(texts);
    });

    test.each([
      ['bad-request', 'bad-request'],
      ['overloaded', 'server'],
      ['rate-limit', 'rate-limit'],
    ])('fails with its kind on %s, and the next one works', async (error, code) => {
      const mend = world.when(`cause ${error}`, { error });
      expect(await world.say('t', `cause ${error}`)).toMatchObject({
        status: 'failed',
        reply: null,
        error: { code },
      });
      mend();
      expect((await world.say('t', 'again')).reply).toBe('echo: again');
    });

    test('is interrupted by Esc in the terminal, and the queued one runs with nothing left over', async () => {
      world.when('dawdle', () => gate());
      const slow = await world.post('t', 'dawdle\nover\nthree lines');
      const next = await world.post('t', 'next');
      await world.asked('dawdle');
      await world.terminal.press(await world.pane('t'), 'Escape');
      expect((await world.ended('t', slow)).status).toBe('interrupted');
      expect(await world.ended('t', next)).toMatchObject({ reply: 'echo: next', notice: null });
    });

    test('is interrupted by /interrupt [interrupt]', async () => {
      world.when('linger', () => gate());
      const slow = await world.post('t', 'linger');
      await world.asked('linger');
      const { pid } = await world.session('t', 'busy');
      expect((await world.say('t', '/interrupt')).reply).toMatch(/Interrupting/);
      expect((await world.ended('t', slow)).status).toBe('interrupted');
      expect((await world.say('t', '/interrupt')).reply).toBe('Nothing is running.');
      expect((await world.say('t', 'go on')).reply).toBe('echo: go on');
      expect((await world.session('t', 'idle')).pid).toBe(pid);
    });

    test('that a person types in the terminal is recorded and published [agentic-session-interactive]', async () => {
      const events = await world.events('turn.*.ended');
      const pane = await box('t', (screen) => !screen.includes('esc to interrupt'));
      await world.terminal.submit(pane, 'typed by hand', 'by-hand');
      const turn = { origin: 'terminal', status: 'answered', reply: 'echo: typed by hand' };
      await expect.poll(() => events.at(-1)?.payload).toMatchObject(turn);
      expect((await world.messages('t')).at(-1)).toMatchObject({ ...turn, text: 'typed by hand' });
    });

    test.each(['End', 'Home'])(
      'is not mixed with a draft that someone left in the box, after %s',
      async (key) => {
        const pane = await box('t', (screen) => !screen.includes('esc to interrupt'));
        await world.tmux('send-keys', '-t', pane, '-l', 'half a thought');
        await box('t', (screen) => screen.includes('half a thought'));
        await world.tmux('send-keys', '-t', pane, key);
        await until(async () => ((await world.terminal.look(pane)).cursor.x === 2) === (key === 'Home'));
        expect(await world.say('t', 'whole')).toMatchObject({
          reply: 'echo: whole',
          notice: expect.stringContaining('half a thought'),
        });
      },
    );
  });

  describe('chat text stays text', () => {
    test.each([
      '!touch escaped',
      '/etc/hosts is a path',
      '/exit',
      '/permissions',
      '/clear the cache, please',
      'exit',
      '# heading',
      '- item',
      'let a = 1;',
      'ends in a backslash \\',
      'ends in :smile',
      'ends in $x',
      'write to dev@example.com',
      'héllo 你好 🙂 👨‍👩‍👧',
      `${'long '.repeat(8000)}end`,
    ])('case %#', async (text) => {
      expect((await world.say('t', text)).reply).toBe(`echo: ${text}`);
      expect(existsSync(join(world.workspace, 'escaped'))).toBe(false);
    });

    test('a named file or image is not included', async () => {
      const secret = join(world.root, 'secret.txt');
      const image = join(world.workspace, 'dot.png');
      writeFileSync(secret, 'the-hidden-words');
      const dot =
        'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
      writeFileSync(image, Buffer.from(dot, 'base64'));
      const texts = [
        `@${secret}`,
        `see @"${secret}" and\n@../secret.txt`,
        `见。@${secret}`,
        image,
        `see\n${image}\nplease`,
      ];
      for (const text of texts) {
        const { status, reply } = await world.say('t', text);
        expect(status).toBe('answered');
        expect(reply).toMatch(/secret\.txt|dot\.png/);
        expect(world.requests.at(-1).body).not.toMatch(/the-hidden-words|"type":"(input_)?image"/);
      }
    });

    test.each([
      ['escape sequences', 'a\x1b[201~\x15!touch escaped\r\x03b'],
      ['a megabyte', `${'0123456789abcde\n'.repeat(65_535)}the end`],
    ])('%s cannot be pasted as they are, so they also come as a private file', async (_, text) => {
      expect((await world.say(`file ${text.length}`, text)).status).toBe('answered');
      const [, path] = /exact text is in the file `(.+)`/.exec(world.requests.at(-1).prompt);
      expect(readFileSync(path, 'utf8')).toBe(text);
      expect(statSync(path).mode & 0o077).toBe(0);
      expect(existsSync(join(world.workspace, 'escaped'))).toBe(false);
    });

    test('invisible characters do not hold a message back', async () => {
      const { reply } = await world.say('t', 'zero\u200Bwidth\u202E, a\ttab and 1\u200D2');
      expect(reply).toMatch(/^echo: zero.?width/);
    });
  });

  describe('commands that pass on to the CLI', () => {
    test('/compact compacts', async () => {
      await world.say('c', 'alpha');
      await world.say('c', 'beta');
      const { status, notice } = await world.say('c', '/compact keep the names');
      expect(status).toBe('answered');
      const { compaction, body } = world.requests.at(-1);
      expect(compaction).toBe(true);
      if (framework === 'claude-code') expect(body).toContain('keep the names');
      else expect(notice).toContain('cannot be told what to keep');
      expect((await world.say('c', 'gamma')).reply).toBe('echo: gamma');
    });

    test('/clear starts afresh, and a restart does not bring the past back', async () => {
      expect((await world.say('c', '/clear')).status).toBe('answered');
      await world.say('c', 'delta');
      expect(world.requests.at(-1).body).not.toContain('gamma');
      const { pid } = await world.session('c', 'idle');
      await world.say('c', '/restart');
      expect((await world.say('c', 'epsilon')).reply).toBe('echo: epsilon');
      expect((await world.session('c', 'idle')).pid).not.toBe(pid);
      expect(world.requests.at(-1).body).toContain('echo: delta');
      expect(world.requests.at(-1).body).not.toContain('gamma');
    });
  });

  // Codex starts no turn by itself.
  if (framework === 'claude-code')
    test('a turn that the agent starts by itself is recorded', async () => {
      world.when('in the background', {
        tool: 'Bash',
        input: { command: 'sleep 0.5', run_in_background: true },
      });
      world.when(({ body }) => body.includes('<task-id>'), { text: 'The job is done.' });
      await world.say('bg', 'work in the background');
      await expect
        .poll(async () => (await world.messages('bg')).at(-1))
        .toMatchObject({ origin: 'agent', status: 'answered', reply: 'The job is done.' });
    });
});
