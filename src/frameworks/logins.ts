import { login as claudeCode } from './claude-code/login.js';
import { login as codexCli } from './codex-cli/login.js';
import type { FrameworkName } from './index.js';
import type { Login } from './login.js';

export const logins: Record<FrameworkName, Login> = { 'claude-code': claudeCode, 'codex-cli': codexCli };
