import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Installation, LaunchOptions } from '../framework.js';
import { hookTable } from '../hooks.js';
import { statusLineFor } from './status-line.js';

/** Our settings ride beside the user's own. They go in a file because `ps` would show them inline. */
export async function prepareLaunch(cli: Installation, options: LaunchOptions): Promise<{ args: string[] }> {
  const { dir, home, model, resume } = options;
  const settings = {
    hooks: hookTable(['StopFailure', 'PostToolUseFailure']),
    disableAllHooks: false,
    statusLine: await statusLineFor(cli, options.workspace),
    // These also cover a search that starts above the home, whose path tells our hook nothing.
    permissions: { deny: [`Read(/${home}/**)`, `Edit(/${home}/**)`] },
  };
  const settingsFile = join(dir, 'settings.json');
  await writeFile(settingsFile, JSON.stringify(settings), { mode: 0o600 });
  return {
    args: [
      ...['--settings', settingsFile],
      // Our hook grants what the permission mode allows. Bypass mode would not start as root.
      ...['--permission-mode', 'manual'],
      ...(model ? [`--model=${model}`] : []),
      ...(resume ? [`--resume=${resume}`] : []),
    ],
  };
}
