/** The scripted model, judged by what the real CLIs make of it. */
import { mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { type ModelAnswer, type ModelRequest, startModel } from '../../src/demo/model/index.js';
import { prepareSandbox } from '../../src/demo/sandbox.js';

const clis = [
  {
    framework: 'claude-code',
    args: ['-p', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
    limitNotice: /hit your 5-hour limit · resets/,
  },
  {
    framework: 'codex-cli',
    args: ['exec', '--skip-git-repo-check', '--sandbox', 'danger-full-access', '-'],
    limitNotice: /hit your usage limit/,
  },
] as const;

describe.each(clis)(
  '$framework on the scripted model',
  ({ framework, args, limitNotice }) => {
    async function run(prompt: string, ...answers: ModelAnswer[]) {
      const root = await mkdtemp(join(tmpdir(), 'coppice-model-'));
      const project = join(root, 'project');
      await mkdir(project);
      const requests: ModelRequest[] = [];
      const model = await startModel(
        (request) => answers[requests.push(request) - 1] ?? { error: 'bad-request' },
      );
      onTestFinished(async () => {
        await model.close();
        await rm(root, { recursive: true, force: true, maxRetries: 3 });
      });
      const { frameworkEnv, frameworkBinaryPaths } = await prepareSandbox(root, model.url);
      const result = await execa(frameworkBinaryPaths[framework] as string, args, {
        cwd: project,
        input: prompt,
        extendEnv: false,
        env: { HOME: root, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...frameworkEnv[framework] },
        all: true,
        reject: false,
        timeout: 15_000,
      });
      return { result, requests, project };
    }

    it('shows the script only the prompt, and prints its text whole', async () => {
      const text = `a${'🌳'.repeat(40)}\nsecond line`;
      const { result, requests } = await run('Say\nhello', { text });
      expect(result).toMatchObject({ exitCode: 0, stdout: text });
      expect(requests).toMatchObject([
        { prompt: 'Say\nhello', prompts: ['Say\nhello'], replies: [], toolResults: [], compaction: false },
      ]);
      expect(requests[0]?.conversation).toMatch(/^[0-9a-f-]{36}$/);
    });

    it('runs a shell command and hands back its output', async () => {
      const { requests } = await run('Multiply', { shell: 'echo product=$((6 * 7))' }, { text: 'Done' });
      expect(requests[1]).toMatchObject({
        prompt: 'Multiply',
        toolResults: [expect.stringContaining('product=42')],
      });
    });

    it('writes a file', async () => {
      const content = 'one\n\n*** End Patch\n';
      const { project } = await run('Write', { write: { path: 'notes.txt', content } }, { text: 'Done' });
      expect(await readFile(join(project, 'notes.txt'), 'utf8')).toBe(content);
    });

    it('fails at a usage limit without retrying', async () => {
      const { result, requests } = await run('Hello', { error: 'usage-limit' });
      expect(result).toMatchObject({ exitCode: 1, all: expect.stringMatching(limitNotice) });
      expect(requests).toHaveLength(1);
    });
  },
  20_000,
);
