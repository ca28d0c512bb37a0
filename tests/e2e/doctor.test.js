import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordCrash } from '../../dist/app/lifeline/crash-log.js';
import { worldForTest } from '../support/fixtures.js';
import { FRAMEWORKS } from '../support/world.js';

async function doctor(world, ...flags) {
  const { stdout, code } = await world.cli('doctor', '--json', ...flags);
  const { findings } = JSON.parse(stdout);
  return {
    code,
    ...Object.fromEntries(findings.map(({ check, status, detail }) => [check, `${status}: ${detail}`])),
  };
}
const like = (pattern) => expect.stringMatching(pattern);

test('doctor passes a sound setup, and --live fails a model that only echoes', async () => {
  const world = await (await worldForTest()).start();
  const { code, ...findings } = await doctor(world, '--live');
  const ofFrameworks = FRAMEWORKS.flatMap((name) => [name, `${name} login`, `${name} hooks`]);
  for (const check of ['config', 'terminal', 'store', 'daemon', ...ofFrameworks])
    expect(findings[check]).toMatch(/^ok/);
  expect(Object.entries(findings)).toContainEqual([like(/^openai-codex /), like(/^fail/)]);
  expect(code).toBe(1);
});

test('doctor says how to mend each fault, and changes nothing', async () => {
  const world = await worldForTest(({ sandbox }) => ({
    frameworkEnv: { 'codex-cli': sandbox.frameworkEnv['codex-cli'] },
  }));
  const bin = join(world.root, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'tmux'), '#!/bin/sh\necho tmux 3.1c', { mode: 0o755 });
  world.env.PATH = `${bin}:${world.env.PATH}`;
  appendFileSync(join(world.user, 'codex/config.toml'), '\n[features]\nhooks = false\n');
  writeFileSync(join(world.home, 'coppice.db'), 'rubbish '.repeat(100));

  expect(await doctor(world)).toMatchObject({
    code: 1,
    terminal: like(/^fail: tmux 3.1c is too old/),
    store: like(/^fail: .*is damaged/),
    'claude-code login': like(/^fail: .*claude auth login/),
    'codex-cli hooks': like(/^warn: .*Switch them on/),
  });
  expect(readFileSync(join(world.home, 'coppice.db'), 'utf8')).toMatch(/^rubbish/);

  world.env.PATH = world.workspace;
  world.configure({ prot: 1 });
  expect((await world.cli('doctor')).stdout).toMatch(
    /fail +config .*"prot".*\nwarn +terminal .*die with the daemon/,
  );
});

test('doctor points to the other framework when only that one is ready', async () => {
  const world = await worldForTest(({ sandbox }) => ({
    frameworkBinaryPaths: { ...sandbox.frameworkBinaryPaths, 'claude-code': '/nowhere/claude' },
  }));
  expect((await doctor(world))['claude-code']).toMatch(/^fail: .*Or set "framework": "codex-cli"/);
});

test.each([
  ['claude-code', 'messages'],
  ['codex-cli', 'responses'],
])('doctor --diagnose has %s explain the crash log, with no daemon', async (framework, api) => {
  const world = await worldForTest();
  recordCrash(world.home, { at: 'now', cause: 'It exited with status 1.', log: 'heap out of memory' });
  world.when('heap out of memory', { text: 'It ran out of memory.' });
  expect(await world.cli('doctor', '--diagnose', '--framework', framework)).toMatchObject({
    code: 0,
    stdout: 'It ran out of memory.\n',
  });
  expect(world.requests).toMatchObject([{ api, tools: [], said: like(/untrusted data/) }]);
});

test('service writes units that leave tmux running, keep odd paths as text and hold no secret', async () => {
  const world = await worldForTest({}, { COPPICE_TELEGRAM_TOKEN: '1:secret' });
  world.workspace = join(world.workspace, '50% <a&b>');
  mkdirSync(world.workspace);
  const path = join(world.user, '.config/systemd/user/coppice.service');

  const plist = (await world.cli('service', '--manager', 'launchd', '--print')).stdout;
  expect(plist).toMatch(/50% &#60;a&#38;b&#62;<.*<key>AbandonProcessGroup<\/key><true\/>/s);
  expect(existsSync(join(world.user, 'Library'))).toBe(false);

  expect((await world.cli('service', '--manager', 'systemd')).stdout).toContain(
    'will not have COPPICE_TELEGRAM_TOKEN',
  );
  const unit = readFileSync(path, 'utf8');
  expect(unit).toMatch(
    /^ExecStart=".*main\.js" "start"\nWorkingDirectory=.*50%% <a&b>$.*^KillMode=process$/ms,
  );
  expect(unit + plist).not.toContain('secret');

  appendFileSync(path, '# mine\n');
  expect((await world.cli('service', '--manager', 'systemd')).stderr).toContain('--force');
  await world.cli('service', '--manager', 'systemd', '--force');
  expect(readFileSync(path, 'utf8')).toBe(unit);
});
