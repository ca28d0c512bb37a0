/**
 * Codex skips a hook that it has not been told to trust. Ours are given and trusted by flags, for one process
 * at a time, and then read back. Nobody else's hook is trusted, and one that the user switched off stays off.
 */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { HookTrust, Installation } from '../framework.js';
import { hookTable } from '../hooks.js';
import { askAppServer } from './app-server.js';
import { configFlag } from './flags.js';

interface ListedHook {
  key: string;
  eventName: string;
  source: string;
  enabled: boolean;
  currentHash: string;
  trustStatus: string;
}

export interface Arming extends HookTrust {
  flags: string[];
}

const HOOKS = Object.entries(hookTable(['Interrupt']));
const HOOK_FLAGS = HOOKS.flatMap(([event, groups]) => configFlag(`hooks.${event}`, groups));

const lastArming = new WeakMap<Installation, { stamp: string; arming: Promise<Arming> }>();

/** Asks Codex again only if it or its config has changed, or if the last try fell short. */
export async function armHooks(cli: Installation, workspace: string): Promise<Arming> {
  const configFile = join(cli.env.CODEX_HOME ?? join(cli.env.HOME ?? '', '.codex'), 'config.toml');
  const stamp = stampOf(cli.binary, configFile);
  const last = lastArming.get(cli);
  const before = await last?.arming;
  if (last?.stamp === stamp && before && !before.cause) return { ...before, status: 'already-armed' };

  const arming = arm(cli, workspace, configFile).catch(
    (error: Error): Arming => ({ status: 'skipped', cause: error.message, flags: [] }),
  );
  lastArming.set(cli, { stamp, arming });
  return arming;
}

/** Codex rewrites its config as it starts, so only the parts that bear on hooks count. */
function stampOf(binary: string, configFile: string): string {
  try {
    const { hooks, features } = parse(
      existsSync(configFile) ? new TextDecoder().decode(readFileSync(configFile)) : '',
    );
    return JSON.stringify([statSync(binary).ctimeMs, hooks, features]);
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    throw new Error(`${configFile} cannot be read: ${(error as Error).message.split('\n', 1)[0]}`);
  }
}

async function arm(cli: Installation, workspace: string, configFile: string): Promise<Arming> {
  const listOurs = async (flags: string[]): Promise<ListedHook[]> => {
    type Listing = { data: { hooks: ListedHook[] }[] };
    const { data } = await askAppServer<Listing>(cli, flags, 'hooks/list', { cwds: [workspace] });
    return data.flatMap(({ hooks }) => hooks).filter(({ source }) => source === 'sessionFlags');
  };
  const ours = await listOurs(HOOK_FLAGS);
  if (ours.length === 0) {
    return { status: 'skipped', cause: `Codex runs no hooks. Switch them on in ${configFile}.`, flags: [] };
  }
  const trust = Object.fromEntries(ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  const flags = [...HOOK_FLAGS, ...configFlag('hooks.state', trust)];

  const readBack = await listOurs(flags);
  const faults = HOOKS.flatMap(([event]) => {
    const hook = readBack.find(({ eventName }) => eventName.toLowerCase() === event.toLowerCase());
    if (hook?.enabled === false)
      return `${event} is disabled under hooks.state."${hook.key}" in ${configFile}`;
    return hook?.trustStatus === 'trusted' ? [] : `${event} is not trusted`;
  });
  if (faults.length === 0) return { status: 'armed', flags };
  return {
    status: 'partial',
    cause: `Codex will not run all of coppice's hooks: ${faults.join('; ')}.`,
    flags,
  };
}
