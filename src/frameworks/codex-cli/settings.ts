/** A profile's settings in Codex's terms. Limits go as flags, which no project's config can override. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Installation, LaunchOptions } from '../framework.js';
import { configFlag } from './flags.js';

const LAYER = /^coppice-[\w-]+\.config\.toml$/;

/** Outside `autonomous` it is the sandbox that makes a command ask, so only there may it be lifted. */
export function sandboxFor({ permissions, settings: { sandbox } = {} }: LaunchOptions): string {
  if (permissions === 'read-only' || sandbox === 'read-only') return 'read-only';
  return (permissions === 'autonomous' && sandbox) || 'workspace-write';
}

export async function settingFlags(
  cli: Installation,
  { dir, permissions, settings = {} }: LaunchOptions,
): Promise<string[]> {
  const { webAccess, settingsScope, shellEnvironment: shell, localModel, mcpServers, identity } = settings;
  // Codex would ask about each call, where only our guards should.
  const consent = permissions === 'autonomous' && { default_tools_approval_mode: 'approve' };
  const servers = Object.entries(mcpServers ?? {}).map(([name, server]) => [
    name,
    { ...('url' in server ? { url: server.url, http_headers: server.headers } : server), ...consent },
  ]);
  const layer = { developer_instructions: identity, mcp_servers: Object.fromEntries(servers) };
  return [
    ...(webAccess === undefined ? [] : configFlag('web_search', webAccess ? 'live' : 'disabled')),
    ...(settingsScope === 'user' ? configFlag('project_doc_max_bytes', 0) : []),
    ...(shell?.exclude ? configFlag('shell_environment_policy.exclude', shell.exclude) : []),
    ...(shell?.includeOnly ? configFlag('shell_environment_policy.include_only', shell.includeOnly) : []),
    ...(localModel ? ['--oss', '--local-provider', localModel.provider] : []),
    ...(identity || servers.length > 0 ? ['--profile', await linkLayer(cli, dir, layer)] : []),
  ];
}

/**
 * What may be secret goes in a file. Codex reads such a layer only from its own home, so that gets a link, and
 * the file ends with the pane's folder. Returns the layer's name.
 */
async function linkLayer({ env }: Installation, dir: string, layer: object): Promise<string> {
  const home = env.CODEX_HOME ?? join(env.HOME ?? '', '.codex');
  await mkdir(home, { recursive: true, mode: 0o700 });
  const links = (await readdir(home)).filter((name) => LAYER.test(name)).map((name) => join(home, name));
  await Promise.all(links.filter((link) => !existsSync(link)).map((link) => rm(link, { force: true })));

  const [name, file] = [`coppice-${basename(dir)}`, join(dir, 'config.toml')];
  await writeFile(file, stringify(layer), { mode: 0o600 });
  await symlink(file, join(home, `${name}.config.toml`));
  return name;
}
