/**
 * Gives each CLI a config directory of its own under `root`, pointed at a scripted model with made-up
 * credentials. Onboarding is done and updates, analytics and retries are off; no folder is trusted. Preparing the
 * same root again keeps what the CLIs have stored and points them at the new URL.
 */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { parse, stringify } from 'smol-toml';

type Framework = 'claude-code' | 'codex-cli';

export interface Sandbox {
  frameworkEnv: Record<Framework, Record<string, string>>;
  /** The pinned CLIs. They are dev dependencies, so a key is absent where its package is not installed. */
  frameworkBinaryPaths: Partial<Record<Framework, string>>;
}

const require = createRequire(import.meta.url);

export async function prepareSandbox(root: string, modelUrl: string): Promise<Sandbox> {
  return {
    frameworkEnv: {
      'claude-code': await prepareClaude(resolve(root, 'claude'), modelUrl),
      'codex-cli': await prepareCodex(resolve(root, 'codex'), modelUrl),
    },
    frameworkBinaryPaths: pinnedClis(),
  };
}

export function pinnedClis(): Sandbox['frameworkBinaryPaths'] {
  const claude = installedBinary('@anthropic-ai/claude-code', 'claude');
  const codex = installedBinary('@openai/codex', 'codex');
  return { ...(claude && { 'claude-code': claude }), ...(codex && { 'codex-cli': codex }) };
}

async function prepareClaude(home: string, modelUrl: string): Promise<Record<string, string>> {
  await rewrite(join(home, '.claude.json'), (stored = '{}') =>
    JSON.stringify({ ...JSON.parse(stored), hasCompletedOnboarding: true }),
  );
  return {
    CLAUDE_CONFIG_DIR: home,
    ANTHROPIC_BASE_URL: modelUrl,
    // Claude Code reads usage-limit headers only under a subscription's kind of credential.
    CLAUDE_CODE_OAUTH_TOKEN: 'scripted-model-token',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    DISABLE_AUTOUPDATER: '1',
  };
}

async function prepareCodex(home: string, modelUrl: string): Promise<Record<string, string>> {
  await rewrite(join(home, 'config.toml'), (stored = '') =>
    stringify({
      ...parse(stored),
      model_provider: 'scripted',
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      model_providers: {
        scripted: {
          name: 'scripted',
          base_url: `${modelUrl}/v1`,
          wire_api: 'responses',
          env_key: 'SCRIPTED_MODEL_KEY',
          request_max_retries: 0,
          stream_max_retries: 0,
        },
      },
    }),
  );
  return { CODEX_HOME: home, SCRIPTED_MODEL_KEY: 'scripted-model-key' };
}

async function rewrite(file: string, change: (stored: string | undefined) => string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const stored = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  });
  await writeFile(file, change(stored));
}

function installedBinary(packageName: string, command: string): string | undefined {
  try {
    const manifest = require.resolve(`${packageName}/package.json`);
    return join(dirname(manifest), require(manifest).bin[command]);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}
