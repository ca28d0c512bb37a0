import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jobShape } from '../dist/actors/unattended/jobs/job.js';
import { loadConfig } from '../dist/app/config.js';
import { dryRun } from '../dist/app/feedback-dry-run.js';
import { readJsonc } from '../dist/app/jsonc.js';
import { worldForTest } from './support/fixtures.js';
import { COPPICE, until } from './support/world.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...['docs', 'specs'].flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))),
].filter((page) => page.endsWith('.md'));
const read = (page) => readFileSync(page, 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\\n([\\s\\S]+?)\`\`\``, 'g'))].map(([, body]) => body);
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads somewhere', () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('every example of a config, a job or an export loads, also as Windows saves it', async () => {
  const world = await worldForTest();
  vi.stubEnv('HOME', world.user);
  onTestFinished(() => vi.unstubAllEnvs());
  const examples = pages.flatMap((page) => blocksOf(page, 'jsonc'));
  expect(examples.length).toBeGreaterThan(4);
  const file = join(world.home, 'config.json');
  const loaders = {
    config: () => loadConfig(world.home, world.workspace, {}),
    jobs: () => jobShape.parse(readJsonc(file)),
    clusters: () => dryRun(file, join(world.home, 'audit')),
  };
  for (const example of examples) {
    for (const [, path] of example.matchAll(/"~\/([^"]+)"/g))
      mkdirSync(join(world.user, path), { recursive: true });
    // One that is not the config opens with the name of its file.
    const load = loaders[/^\/\/ \S*(jobs|clusters)\S*\.json/.exec(example)?.[1] ?? 'config'];
    const [plain, windows] = [example, `\uFEFF${example.replaceAll('\n', '\r\n')}`].map((text) => {
      writeFileSync(file, text);
      return load();
    });
    expect(windows).toEqual(plain);
  }
});

test('every command and flag that the manual shows exists', async () => {
  const lines = pages.flatMap((page) =>
    [...read(page).matchAll(/(?:^|`|npx )coppice ([a-z]+)((?: [^`#\n]*)?)(?=`|#|$)/gm)].filter(
      ([line]) => !line.startsWith('coppice') || blocksOf(page, 'sh').join().includes(line),
    ),
  );
  const helps = new Map();
  const helpOf = async (...words) =>
    helps.get(String(words)) ??
    helps.set(String(words), (await execa('node', [COPPICE, ...words, '--help'])).stdout).get(String(words));
  for (const [line, command, rest] of lines) {
    expect(await helpOf(), line).toMatch(new RegExp(`^  ${command}\\b`, 'm'));
    const subcommand = /^ ([a-z-]+)/.exec(rest)?.[1];
    for (const flag of rest.match(/--[a-z-]+/g) ?? []) {
      expect((await helpOf(command)) + (subcommand ? await helpOf(command, subcommand) : ''), line).toContain(
        flag,
      );
    }
  }
});

test('the steps of "HTTP" and "Getting started" work on the demo', async () => {
  const world = await worldForTest();
  const env = { ...world.env, COPPICE_HOME: undefined, TMPDIR: world.root };
  const demo = spawn(process.execPath, [COPPICE, 'start', '--demo'], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(demo, 'exit');
  onTestFinished(() => demo.kill() && exited);
  let output = '';
  demo.stdout.on('data', (data) => {
    output += data;
  });
  await until(() => output.includes('send notes'), 50_000);

  const [steps] = blocksOf('docs/getting-started.md', 'sh');
  const [, home] = /COPPICE_HOME=(\S+)/.exec(output);
  const status = await execa('node', [COPPICE, 'status', '--json'], { env, extendEnv: false });
  const [{ pid }] = JSON.parse(status.stdout).sessions;
  symlinkSync(home, join(world.root, '.coppice'));
  const [request] = blocksOf('docs/http.md', 'sh');
  const answer = await execa('sh', ['-ec', request], { env: { ...env, HOME: world.root }, extendEnv: false });
  expect(JSON.parse(answer.stdout).reply).toContain('you said "Hello"');

  const { stdout } = await execa('sh', ['-ec', `coppice() { node "$0" "$@"; }\n${steps}`, COPPICE], {
    env,
    extendEnv: false,
  });
  expect(stdout).toMatch(/through Codex.*topic:notes.*Name a tree.*Stopped/s);
  expect(await exited).toEqual([0, null]);
  expect([home, `/proc/${pid}/cwd`].filter(existsSync)).toEqual([]);
});
