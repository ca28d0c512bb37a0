/** The settings that change how an agent is launched. One that is left out leaves the CLI as it is. */
import { z } from 'zod';
import type { Capability } from './capabilities.js';

const word = z.string().min(1);
const texts = z.record(word, z.string());

const mcpServer = z.union(
  [
    z.strictObject({ command: word, args: z.array(z.string()).optional(), env: texts.optional() }),
    z.strictObject({ url: z.url({ protocol: /^https?$/ }), headers: texts.optional() }),
  ],
  'must be {command, args?, env?} or {url, headers?}',
);

export const launchSettings = z
  .strictObject({
    mcpServers: z.record(z.string().regex(/^[\w-]+$/, 'may hold letters, digits, _ and -'), mcpServer),
    webAccess: z.boolean(),
    /** `user` leaves out the project's settings, hooks, MCP servers and instructions. */
    settingsScope: z.enum(['all', 'user']),
    sandbox: z.enum(['read-only', 'workspace-write', 'danger-full-access']),
    /** Patterns of variables' names, for the commands that the agent runs. */
    shellEnvironment: z.strictObject({ exclude: z.array(word), includeOnly: z.array(word) }).partial(),
    localModel: z.strictObject({ provider: z.enum(['ollama', 'lmstudio']), model: word.optional() }),
  })
  .partial();

export type LaunchSettings = z.infer<typeof launchSettings> & {
  /** The text of AGENT.md. */
  identity?: string;
};

export const SETTING_NEEDS: Record<keyof z.infer<typeof launchSettings>, Capability> = {
  mcpServers: 'mcp-tool-registry',
  webAccess: 'web-access',
  settingsScope: 'context-scope-control',
  sandbox: 'sandbox-level',
  shellEnvironment: 'shell-environment-policy',
  localModel: 'custom-model-provider',
};
