/** Finds each framework's CLI, builds its environment from an allowlist, and resolves model names. */
import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { z } from 'zod';
import { OutageError } from '../policies/outage.js';
import { Refusal } from '../policies/refusal.js';
import { type Audit, auditCredentials, credentialSettings } from './credentials.js';
import { type Installation, TIERS, type Tier } from './framework.js';
import { type FrameworkName, frameworks } from './index.js';

type PerFramework<T> = Partial<Record<FrameworkName, T>>;

export interface InstallationSettings {
  frameworkBinaryPaths: PerFramework<string>;
  frameworkEnv: PerFramework<Record<string, string>>;
  frameworkDefaultModels: PerFramework<string>;
  frameworkModelTiers: PerFramework<Partial<Record<Tier, string>>>;
  credentials?: z.infer<typeof credentialSettings>;
}

const SHARED_VARIABLES =
  /^(HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|ASDF_(DATA_)?DIR|(HTTPS?|NO|ALL)_PROXY|(https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

const TIER_ALIASES = new Map<string, Tier>([
  ...TIERS.map((tier) => [tier, tier] as const),
  ['haiku', 'fast'],
  ['sonnet', 'balanced'],
  ['opus', 'capable'],
]);

export const tierOf = (name: string): Tier | undefined => TIER_ALIASES.get(name.toLowerCase());

export class Installations {
  /** Hears of each CLI that is about to be started, or was refused. */
  onAudit: (audit: Audit) => void = () => {};
  readonly #found = new Map<FrameworkName, Installation>();

  constructor(
    private readonly settings: InstallationSettings,
    private readonly inherited: NodeJS.ProcessEnv = process.env,
  ) {}

  /** For starting a CLI. Throws an outage if there is none, or if its credentials are refused. */
  find(name: FrameworkName): Installation {
    const { frameworkEnv, credentials = credentialSettings.parse({}) } = this.settings;
    const cli = this.locate(name);
    auditCredentials(name, cli.env, frameworkEnv[name] ?? {}, credentials, this.onAudit);
    return cli;
  }

  isInstalled(name: FrameworkName): boolean {
    try {
      return Boolean(this.locate(name));
    } catch {
      return false;
    }
  }

  /** Searches once, and again only if what it found has gone. Throws an outage if there is none. */
  locate(name: FrameworkName): Installation {
    const known = this.#found.get(name);
    if (known && isProgram(known.binary)) return known;

    const { program, title, installCommand } = frameworks[name];
    const configured = this.settings.frameworkBinaryPaths[name];
    const binary = (configured ? [configured] : this.#folders().map((dir) => join(dir, program))).find(
      isProgram,
    );
    if (!binary) {
      const cause = configured
        ? `${title} is not at ${configured}. Put it there, or correct frameworkBinaryPaths in config.json.`
        : `${title} is not installed. Run \`${installCommand}\`, or set frameworkBinaryPaths in config.json.`;
      throw new OutageError({ kind: 'missing-binary', cause });
    }
    const installation = { binary, env: this.environment(name) };
    this.#found.set(name, installation);
    return installation;
  }

  /** The model to launch with. Undefined leaves the choice to the CLI. */
  async resolveModel(name: FrameworkName, asked?: string | null): Promise<string | undefined> {
    const model = asked ?? this.settings.frameworkDefaultModels[name];
    const tier = model && tierOf(model);
    if (!tier) return model;
    return (
      this.settings.frameworkModelTiers[name]?.[tier] ?? frameworks[name].modelFor(tier, this.locate(name))
    );
  }

  /** A caller may name a tier, one of the vendor's models, or one that the operator has configured. */
  checkModel(name: FrameworkName, model: string): void {
    const { frameworkDefaultModels, frameworkModelTiers } = this.settings;
    const configured = [frameworkDefaultModels[name], ...Object.values(frameworkModelTiers[name] ?? {})];
    if (tierOf(model) || frameworks[name].ownsModel(model) || configured.includes(model)) return;
    throw new Refusal(
      'unknown_model',
      `${JSON.stringify(model)} is not a model of ${name}. Use ${TIERS.join(', ')} or a model's full id.`,
    );
  }

  #folders(): string[] {
    const home = this.inherited.HOME ?? homedir();
    return [
      ...this.#path(),
      join(this.inherited.ASDF_DATA_DIR ?? join(home, '.asdf'), 'shims'),
      ...['.local/bin', '.claude/local', '.npm-global/bin', '.volta/bin', '.bun/bin'].map((dir) =>
        join(home, dir),
      ),
      '/opt/homebrew/bin',
      '/usr/local/bin',
    ];
  }

  /** Our own Node comes last, since npm's launchers need one and a service's PATH may have none. */
  #path(): string[] {
    const folders = (this.inherited.PATH ?? '').split(delimiter).filter(isAbsolute);
    return [...new Set([...folders, dirname(process.execPath), '/usr/bin', '/bin'])];
  }

  environment(name: FrameworkName): Record<string, string> {
    const allowed = Object.entries(this.inherited).filter(
      (entry): entry is [string, string] =>
        Boolean(entry[1]) &&
        (SHARED_VARIABLES.test(entry[0]) || frameworks[name].inheritedVariables.includes(entry[0])),
    );
    return {
      HOME: homedir(),
      LANG: 'C.UTF-8',
      ...Object.fromEntries(allowed),
      PATH: this.#path().join(delimiter),
      ...this.settings.frameworkEnv[name],
    };
  }
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
