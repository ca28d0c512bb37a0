import { SHARED_CAPABILITIES } from '../capabilities.js';
import type { Framework } from '../framework.js';
import { askAppServer } from './app-server.js';
import { conversations } from './conversations.js';
import { decodeHook, encodeAnswer } from './hooks.js';
import { prepareLaunch } from './launch.js';
import { modelFor } from './models.js';
import { readHistory, watchTurn } from './rollout.js';
import { readScreen } from './screen.js';

export const codexCli: Framework = {
  title: 'Codex',
  program: 'codex',
  installCommand: 'npm install -g @openai/codex',
  loginCommand: 'codex login',
  inheritedVariables: ['CODEX_HOME'],
  relaysAsk: false,
  steersCompaction: false,
  capabilities: [
    ...SHARED_CAPABILITIES,
    'sandbox-level',
    'shell-environment-policy',
    'custom-model-provider',
  ],
  conversations,

  // `codex login status` would call a custom provider logged out.
  async isLoggedIn(cli) {
    type Account = { account: unknown; requiresOpenaiAuth: boolean };
    const { account, requiresOpenaiAuth } = await askAppServer<Account>(cli, [], 'account/read', {});
    return Boolean(account) || !requiresOpenaiAuth;
  },
  ownsModel: (name) => /^(gpt-[\w.:-]+|codex-[\w.-]+|o\d[\w.-]*)$/.test(name),
  ownsCredential: (variable, value) => /^(OPENAI|CODEX)_/.test(variable) || value.startsWith('sk-proj-'),
  modelFor,
  prepareLaunch,
  escapeInput: (text) => text,
  readScreen,
  decodeHook,
  encodeAnswer,
  watchTurn,
  readHistory,
};
