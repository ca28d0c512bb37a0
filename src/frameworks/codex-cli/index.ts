import type { Framework } from '../framework.js';
import { askAppServer } from './app-server.js';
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

  // `codex login status` would call a custom provider logged out.
  async isLoggedIn(cli) {
    type Account = { account: unknown; requiresOpenaiAuth: boolean };
    const { account, requiresOpenaiAuth } = await askAppServer<Account>(cli, [], 'account/read', {});
    return Boolean(account) || !requiresOpenaiAuth;
  },
  ownsModel: (name) => /^(gpt-[\w.:-]+|codex-[\w.-]+|o\d[\w.-]*)$/.test(name),
  modelFor,
  prepareLaunch,
  escapeInput: (text) => text,
  readScreen,
  decodeHook,
  encodeAnswer,
  watchTurn,
  readHistory,
};
