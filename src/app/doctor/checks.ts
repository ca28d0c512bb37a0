/** What `coppice doctor` looks at. It needs no daemon, asks no model and mends nothing itself. */
import { existsSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { execa } from 'execa';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../../frameworks/index.js';
import { Installations } from '../../frameworks/installations.js';
import { runCli } from '../../frameworks/run.js';
import { describeDamage, isDamage, listDamaged } from '../../store/damage.js';
import { formatOf, storeFile } from '../../store/database.js';
import { findTmux } from '../../terminal/index.js';
import { createSpool, hookCommand, SpoolReader } from '../../terminal/spool.js';
import { type Config, configFile, loadConfig } from '../config.js';
import { checkSqliteLoads } from '../sqlite-addon.js';

/** Unless it is `ok`, its detail says how to mend it. */
export interface Finding {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

const LOW_ROOM_BYTES = 100 * 2 ** 20;

/** Thrown by a check for what is worth knowing, but stops nothing. */
export class Warning extends Error {}

/** `look` returns what is well, or throws what is not. */
export async function check(name: string, look: () => string | Promise<string>): Promise<Finding> {
  try {
    return { check: name, status: 'ok', detail: await look() };
  } catch (error) {
    return {
      check: name,
      status: error instanceof Warning ? 'warn' : 'fail',
      detail: (error as Error).message,
    };
  }
}

export async function examine(home: string): Promise<Finding[]> {
  let config: Config | undefined;
  const configured = await check('config', () => {
    config = loadConfig(home);
    const source = existsSync(configFile(home)) ? configFile(home) : 'The defaults';
    return `${source}, with the workspace ${config.workspace}`;
  });
  const findings = await Promise.all([
    configured,
    check('terminal', () => checkTerminal(config)),
    check('store', () => checkStore(home)),
    ...FRAMEWORK_NAMES.map((name) => (config ? examineFramework(name, config, home) : [])),
  ]);
  return config ? withOtherFramework(findings.flat(), config) : findings.flat();
}

/** Someone who uses only the other CLI need not install the default one. */
function withOtherFramework(findings: Finding[], { framework }: Config): Finding[] {
  const isFault = (name: string, { check, status }: Finding): boolean =>
    check.startsWith(name) && status !== 'ok';
  const ready = FRAMEWORK_NAMES.find((name) => !findings.some((found) => isFault(name, found)));
  return findings.map((found) =>
    ready && isFault(framework, found)
      ? { ...found, detail: `${found.detail} Or set "framework": "${ready}" in config.json.` }
      : found,
  );
}

async function checkTerminal(config: Config | undefined): Promise<string> {
  const tmux = config?.terminal === 'pty' ? undefined : findTmux();
  if (!tmux && config?.terminal === 'tmux')
    throw new Error('tmux is not on PATH. Install it, or take `terminal` out of config.json.');
  if (!tmux) {
    await import('node-pty').catch(() => {
      throw new Error('There is no tmux, and node-pty does not load. Install tmux 3.2 or later.');
    });
    throw new Warning(
      'Panes run on node-pty: they die with the daemon and are then resumed, and cannot be attached to. ' +
        'With tmux 3.2 or later they outlive it.',
    );
  }
  const { stdout: version } = await execa(tmux, ['-V'], { timeout: 10_000 });
  const [, major, minor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  if (Number(major) * 100 + Number(minor) < 302)
    throw new Error(`${version} is too old. Install 3.2 or later, or set "terminal": "pty" in config.json.`);
  return version;
}

function checkStore(home: string): string {
  checkSqliteLoads();
  if (!existsSync(storeFile(home))) return 'None yet: the first start makes it';
  const db = new Database(storeFile(home), { readonly: true });
  const damage = (fault: unknown): Error =>
    new Error(`${db.name} is damaged (${fault}). Stop coppice and move it aside, or restore a backup.`);
  try {
    const format = formatOf(db);
    const verdict = db.pragma('quick_check(1)', { simple: true });
    if (verdict !== 'ok') throw damage(verdict);
    const setAside = listDamaged(home);
    if (setAside.length > 0) throw new Warning(describeDamage(home, setAside));
    const { bavail, bsize } = statfsSync(home);
    if (bavail * bsize < LOW_ROOM_BYTES)
      throw new Warning(`The disk of ${home} is nearly full. Free some space.`);
    return `Sound, in format ${format}`;
  } catch (error) {
    throw isDamage(error) ? damage((error as Error).message) : error;
  } finally {
    db.close();
  }
}

/** A fault in a framework that the config does not use is only a warning. */
async function examineFramework(name: FrameworkName, config: Config, home: string): Promise<Finding[]> {
  const framework = frameworks[name];
  const installations = new Installations(config);
  const installed = await check(name, async () => {
    const cli = installations.find(name);
    const { ok, stdout } = await runCli(cli, ['--version']);
    if (!ok)
      throw new Error(`${cli.binary} does not run. Install it again: \`${framework.installCommand}\`.`);
    return `${stdout.trim()}, at ${cli.binary}`;
  });
  const findings = [installed];
  if (installed.status === 'ok') {
    const cli = installations.find(name);
    const checkLogin = async (): Promise<string> => {
      if (await framework.isLoggedIn(cli)) return 'Logged in';
      throw new Error(`${framework.title} is not logged in. Run \`${framework.loginCommand}\`.`);
    };
    const checkHooks = async (): Promise<string> => {
      const dir = mkdtempSync(join(existsSync(home) ? home : tmpdir(), 'doctor-'));
      try {
        const { workspace, permissions } = config;
        const options = { dir, home, workspace, permissions, model: undefined, resume: undefined };
        const { hooks } = await framework.prepareLaunch(cli, options);
        if (hooks?.cause) throw new Error(hooks.cause);
        await callHook(dir, cli.env);
        return `${hooks ? 'Trusted, and a' : 'A'} trial call was answered`;
      } finally {
        rmSync(dir, { recursive: true, force: true });
      }
    };
    findings.push(await check(`${name} login`, checkLogin), await check(`${name} hooks`, checkHooks));
  }
  const isUsed = [config.framework, ...Object.values(config.topicFrameworks)].includes(name);
  return findings.map((found) => (found.status === 'fail' && !isUsed ? { ...found, status: 'warn' } : found));
}

async function callHook(dir: string, env: Record<string, string>): Promise<void> {
  const options = { env: { ...env, ...createSpool(dir) }, extendEnv: false, input: '{}', timeout: 10_000 };
  const spool = new SpoolReader(dir);
  const done = new AbortController();
  spool.watch(() => {
    for (const call of spool.take()) call.settle(true);
  }, done.signal);
  const { stdout, stderr } = await execa('/bin/sh', ['-c', hookCommand('ask')], {
    ...options,
    reject: false,
  });
  done.abort();
  if (stdout === 'true') return;
  throw new Error(
    `A hook needs sh, cat and mkfifo on PATH, and a home that can hold pipes. It said: ${stderr}`,
  );
}
