import { z } from 'zod';
import { claudeCode } from './claude-code/index.js';
import { codexCli } from './codex-cli/index.js';
import type { Framework } from './framework.js';

/** The first is the default. */
export const frameworks = {
  'claude-code': claudeCode,
  'codex-cli': codexCli,
} satisfies Record<string, Framework>;

export type FrameworkName = keyof typeof frameworks;
export const FRAMEWORK_NAMES = Object.keys(frameworks) as [FrameworkName, ...FrameworkName[]];

export const frameworkName = z.enum(FRAMEWORK_NAMES, {
  error: ({ input }) => `unknown framework ${JSON.stringify(input)}; use ${FRAMEWORK_NAMES.join(' or ')}`,
});
