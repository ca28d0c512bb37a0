import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Installation, LaunchOptions } from '../framework.js';
import { hookTable } from '../hooks.js';
import { statusLineFor } from './status-line.js';

const WEB_TOOLS = ['WebFetch', 'WebSearch'];

/** Our settings ride beside the user's own. They go in a file because `ps` would show them inline. */
export async function prepareLaunch(cli: Installation, options: LaunchOptions): Promise<{ args: string[] }> {
  const {
    dir,
    home,
    model,
    resume,
    settings: { webAccess, settingsScope, mcpServers, identity } = {},
  } = options;
  const isUserOnly = settingsScope === 'user';
  const settings = {
    hooks: hookTable(['StopFailure', 'PostToolUseFailure']),
    disableAllHooks: false,
    // Ours runs the project's own, unless it is looked for where there is none.
    statusLine: await statusLineFor(cli, isUserOnly ? dir : options.workspace),
    permissions: {
      // These also cover a search that starts above the home, whose path tells our hook nothing.
      deny: [`Read(/${home}/**)`, `Edit(/${home}/**)`, ...(webAccess === false ? WEB_TOOLS : [])],
      ...(webAccess && { allow: WEB_TOOLS }),
    },
  };
  const servers = Object.entries(mcpServers ?? {}).map(([name, server]) => [
    name,
    { type: 'url' in server ? 'http' : 'stdio', ...server },
  ]);
  const fileFlag = async (flag: string, name: string, text: string): Promise<string> => {
    await writeFile(join(dir, name), text, { mode: 0o600 });
    return `${flag}=${join(dir, name)}`;
  };
  return {
    args: [
      await fileFlag('--settings', 'settings.json', JSON.stringify(settings)),
      ...(isUserOnly ? ['--setting-sources=user'] : []),
      ...(mcpServers
        ? [
            await fileFlag(
              '--mcp-config',
              'mcp.json',
              JSON.stringify({ mcpServers: Object.fromEntries(servers) }),
            ),
          ]
        : []),
      // A resumed conversation would otherwise keep the identity that it began with.
      ...(identity
        ? [
            await fileFlag('--append-system-prompt-file', 'AGENT.md', identity),
            '--system-prompt-snapshot=off',
          ]
        : []),
      // Our hook grants what the permission mode allows. Bypass mode would not start as root.
      ...['--permission-mode', 'manual'],
      ...(model ? [`--model=${model}`] : []),
      ...(resume ? [`--resume=${resume}`] : []),
    ],
  };
}
