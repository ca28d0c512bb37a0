import { isInside } from '../../policies/permissions.js';
import { absolutePath } from '../../terminal/paths.js';
import type { HookTrust, Installation, LaunchOptions } from '../framework.js';
import { configFlag } from './flags.js';
import { armHooks } from './hook-trust.js';
import { sandboxFor, settingFlags } from './settings.js';

export async function prepareLaunch(
  cli: Installation,
  options: LaunchOptions,
): Promise<{ args: string[]; hooks: HookTrust }> {
  const { workspace, home, permissions, model, resume, settings } = options;
  const trust = settings?.settingsScope === 'user' ? 'untrusted' : 'trusted';
  const { flags, ...hooks } = await armHooks(cli, workspace);
  const holdsHome = (folder: string | undefined): boolean =>
    !!folder && isInside(absolutePath('/', folder), home);
  const args = [
    // The shared daemon would give every pane's hooks the first pane's environment.
    '--no-daemon',
    ...['--sandbox', sandboxFor(options)],
    ...['--ask-for-approval', permissions === 'ask' ? 'on-request' : 'never'],
    ...(model ? [`--model=${model}`] : []),
    ...flags,
    ...(await settingFlags(cli, options)),
    ...configFlag('projects', { [workspace]: { trust_level: trust } }),
    ...configFlag('check_for_update_on_startup', false),
    // The sandbox lets commands write to temporary folders, which must not open the home to them.
    ...(holdsHome('/tmp') ? configFlag('sandbox_workspace_write.exclude_slash_tmp', true) : []),
    ...(holdsHome(cli.env.TMPDIR) ? configFlag('sandbox_workspace_write.exclude_tmpdir_env_var', true) : []),
    ...(resume ? ['resume', resume] : []),
  ];
  return { args, hooks };
}
