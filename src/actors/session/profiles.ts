/**
 * Profiles: named launch settings, each laid over `default`. All that they draw on is read once, as the daemon
 * starts, so a turn only looks its topic's up.
 */
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../../frameworks/index.js';
import { type LaunchSettings, launchSettings, SETTING_NEEDS } from '../../frameworks/profile.js';
import { readCredentials } from '../../frameworks/stored-credentials.js';
import { OutageError } from '../../policies/outage.js';
import { isInside } from '../../policies/permissions.js';
import type { Placement } from '../../store/sessions.js';
import { absolutePath } from '../../terminal/paths.js';
import type { Runtime } from '../runtime.js';

export const DEFAULT_PROFILE = 'default';

const sections = Object.fromEntries(FRAMEWORK_NAMES.map((name) => [name, launchSettings.optional()]));

/** Its own keys are for every framework, and those under a framework's name for that one. */
const profile = launchSettings
  .extend(sections as Record<FrameworkName, z.ZodOptional<typeof launchSettings>>)
  .superRefine((it, context) => {
    for (const [key, need] of Object.entries(SETTING_NEEDS)) {
      const able = FRAMEWORK_NAMES.filter((name) => frameworks[name].capabilities.includes(need));
      for (const name of FRAMEWORK_NAMES.filter((other) => !able.includes(other))) {
        const path = key in it ? [key] : key in (it[name] ?? {}) && [name, key];
        const message = `unsupported: ${name} has no ${need}. Put it under "${able.join('" or "')}"`;
        if (path) context.addIssue({ code: 'custom', path, message });
      }
    }
  });

export const profileSettings = {
  profiles: z.record(z.string().regex(/^[\w.-]+$/, 'must be one word'), profile).default({}),
  /** Once this is set, a workspace outside these folders has none of its own settings loaded. */
  trustedProjects: z.array(z.string().regex(/^(\/|~\/)/, 'must start with / or ~/')).optional(),
};

export interface Launch {
  settings: LaunchSettings;
  /** Its part of a placement. The stamp differs whenever an agent would be launched differently. */
  placed: Pick<Placement, 'localProvider' | 'stamp'>;
}

export const profileNames = ({ config }: Runtime): string[] => [
  ...new Set([DEFAULT_PROFILE, ...Object.keys(config.profiles)]),
];

/** Falling back on `default` could lift a limit, or send a local topic's words to the vendor. */
export function requireProfile(runtime: Runtime, name: string | null): void {
  if (name === null || profileNames(runtime).includes(name)) return;
  const cause = `This topic's profile, ${name}, is not in config.json. Add it, or choose another with /profile.`;
  throw new OutageError({ kind: 'launch', cause });
}

/** What one profile itself says for a framework. */
export function settingsOf(
  { profiles }: Runtime['config'],
  name: string,
  framework: FrameworkName,
): LaunchSettings {
  const it = (Object.hasOwn(profiles, name) && profiles[name]) || {};
  return {
    ...Object.fromEntries(Object.entries(it).filter(([key]) => key in SETTING_NEEDS)),
    ...it[framework],
  };
}

type Resolver = (profile: string | null, framework: FrameworkName, workspace: string) => Launch;
const resolvers = new WeakMap<Runtime['config'], Resolver>();

export function launches({ config, home }: Runtime): Resolver {
  const resolver = resolvers.get(config) ?? createResolver(config, home);
  resolvers.set(config, resolver);
  return resolver;
}

function createResolver(config: Runtime['config'], home: string): Resolver {
  const file = join(home, 'AGENT.md');
  const identity = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  const credentials = readCredentials(home);
  const trusted = config.trustedProjects?.map((folder) => absolutePath('/', folder));
  const known = new Map<string, Launch>();

  return (profile, framework, workspace) => {
    const key = `${profile} ${framework} ${workspace}`;
    if (!known.has(key)) {
      const settings: LaunchSettings = {
        ...settingsOf(config, DEFAULT_PROFILE, framework),
        ...settingsOf(config, profile ?? DEFAULT_PROFILE, framework),
        ...(identity && { identity }),
        ...(trusted?.every((folder) => !isInside(folder, workspace)) && { settingsScope: 'user' }),
      };
      const whole = JSON.stringify([profile, settings, credentials[framework]]);
      const stamp = createHash('sha256').update(whole).digest('hex');
      known.set(key, { settings, placed: { localProvider: settings.localModel?.provider ?? null, stamp } });
    }
    return known.get(key) as Launch;
  };
}
