import { SHARED_CAPABILITIES } from '../capabilities.js';
import type { Framework, Tier } from '../framework.js';
import { runCli } from '../run.js';
import { conversations } from './conversations.js';
import { decodeHook, encodeAnswer } from './hooks.js';
import { escapeInput } from './input.js';
import { prepareLaunch } from './launch.js';
import { readScreen } from './screen.js';
import { watchTurn } from './status.js';
import { readHistory } from './transcript.js';

/** The CLI's own aliases, which follow its newest models. */
const TIER_MODELS: Record<Tier, string> = { fast: 'haiku', balanced: 'sonnet', capable: 'opus' };

export const claudeCode: Framework = {
  title: 'Claude Code',
  program: 'claude',
  installCommand: 'npm install -g @anthropic-ai/claude-code',
  loginCommand: 'claude auth login',
  inheritedVariables: [
    'CLAUDE_CONFIG_DIR',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'ANTHROPIC_AUTH_TOKEN',
    'ANTHROPIC_BASE_URL',
  ],
  relaysAsk: true,
  steersCompaction: true,
  capabilities: SHARED_CAPABILITIES,
  conversations,

  isLoggedIn: async (cli) => (await runCli(cli, ['auth', 'status'])).ok,
  ownsModel: (name) => /^(claude-[\w.-]+|haiku|sonnet|opus|opusplan|fable|best|default)(\[1m\])?$/.test(name),
  ownsCredential: (variable, value) => /^(ANTHROPIC|CLAUDE)_/.test(variable) || value.startsWith('sk-ant-'),
  modelFor: async (tier) => TIER_MODELS[tier],
  prepareLaunch,
  escapeInput,
  readScreen,
  decodeHook,
  encodeAnswer,
  watchTurn,
  readHistory,
};
