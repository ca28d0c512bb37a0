/** Reads `config.json`. Each feature declares its own keys; an unknown key or a bad value is refused by name. */
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { guardsSettings } from '../actors/guards/settings.js';
import { sessionSettings } from '../actors/session/settings.js';
import { httpSettings } from '../bridges/http/index.js';
import { natsSettings } from '../bridges/nats/settings.js';
import { describeIssues } from '../bridges/parse.js';
import { FRAMEWORK_NAMES, frameworkName } from '../frameworks/index.js';
import { readCredentials } from '../frameworks/stored-credentials.js';
import { isInside } from '../policies/permissions.js';
import { Refusal } from '../policies/refusal.js';
import { absolutePath, expandHome } from '../terminal/paths.js';
import { readJsonc } from './jsonc.js';
import { capabilitiesSettings } from './parts/capabilities.js';
import { inspectorSettings } from './parts/inspector.js';
import { operationsSettings } from './parts/operations.js';
import { peerSettings } from './parts/peers.js';
import { providersSettings } from './parts/providers.js';
import { routingSettings } from './parts/routing.js';
import { telegramSettings } from './parts/telegram.js';
import { unattendedSettings } from './parts/unattended.js';

const configShape = z.strictObject({
  ...sessionSettings.shape,
  ...httpSettings.shape,
  ...operationsSettings.shape,
  ...providersSettings.shape,
  ...telegramSettings.shape,
  ...routingSettings.shape,
  ...guardsSettings.shape,
  ...unattendedSettings.shape,
  ...inspectorSettings.shape,
  ...peerSettings.shape,
  ...natsSettings.shape,
  ...capabilitiesSettings.shape,
});

export type Config = z.infer<typeof configShape> & { role: 'daemon' | 'worker' };

export const configFile = (home: string): string => join(home, 'config.json');

export function loadConfig(
  home: string,
  cwd: string = process.cwd(),
  env: NodeJS.ProcessEnv = process.env,
): Config {
  const file = configFile(home);
  const refuse = (fault: string): Refusal => new Refusal('bad_config', `${file}: ${fault}`);
  const written = z.looseObject({}).safeParse((existsSync(file) ? readJsonc(file) : undefined) ?? {});
  if (!written.success) throw refuse('it must hold one JSON object.');

  const framework = frameworkName.safeParse(env.COPPICE_FRAMEWORK || FRAMEWORK_NAMES[0]);
  if (!framework.success)
    throw new Refusal('bad_config', `COPPICE_FRAMEWORK: ${describeIssues(framework.error)}`);

  const role = env.COPPICE_ROLE === 'worker' ? 'worker' : 'daemon';
  const defaults = {
    workspace: cwd,
    files: `${home}-files`,
    framework: framework.data,
    // A worker may share its machine with the daemon.
    ...(role === 'worker' && { http: { port: 0 } }),
    // A daemon that runs no agent keeps none warm either.
    ...(written.data.maxSessions === 0 && { pool: { size: 0 }, canaries: { intervalMinutes: 0 } }),
  };
  const parsed = configShape.safeParse({ ...defaults, ...written.data });
  if (!parsed.success) throw refuse(describeIssues(parsed.error));

  const config: Config = { ...parsed.data, role };
  if (role === 'worker' && !config.nats.url)
    throw refuse("nats.url: a worker needs the address of the daemon's NATS server.");
  if (config.maxSessions === 0 && (role === 'worker' || !config.nats.url))
    throw refuse('maxSessions: only a daemon with nats.url may have 0.');
  config.workspace = absolutePath(cwd, config.workspace);
  config.files = absolutePath(cwd, config.files);
  for (const name of FRAMEWORK_NAMES) {
    const binary = config.frameworkBinaryPaths[name];
    // Links stay as they are: a shim goes by its own name, and an upgrade moves what a link points to.
    if (binary) config.frameworkBinaryPaths[name] = resolve(cwd, expandHome(binary));
    const variables = config.frameworkEnv[name] ?? {};
    for (const [key, value] of Object.entries(variables)) variables[key] = expandHome(value);
    config.frameworkEnv[name] = { ...variables, ...readCredentials(home)[name] };
  }
  for (const [name, path] of Object.entries(config.workspaces))
    config.workspaces[name] = absolutePath(cwd, path);
  for (const workspace of [config.workspace, ...Object.values(config.workspaces)])
    checkWorkspace(workspace, home);
  if (isInside(home, config.files))
    throw refuse("files: it must lie outside coppice's home, which agents cannot read.");
  return config;
}

export function checkWorkspace(workspace: string, home: string): void {
  const refuse = (fault: string): Refusal =>
    new Refusal(
      'bad_workspace',
      `The workspace ${workspace} ${fault}. Start in a project's folder, or set workspace in config.json.`,
    );
  if (!existsSync(workspace) || !statSync(workspace).isDirectory()) throw refuse('is not a folder');
  if (isInside(workspace, home)) throw refuse(`holds coppice's home, ${home}, which agents must not reach`);
  if (isInside(home, workspace)) throw refuse("lies in coppice's home, which agents must not reach");
}
