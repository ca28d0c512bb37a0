/** Whether a CLI may be started with the credentials that it would find. No value of theirs is ever reported. */
import { z } from 'zod';
import { OutageError } from '../policies/outage.js';
import { usesApiKey } from './codex-cli/credentials.js';
import { type FrameworkName, frameworks } from './index.js';

export const credentialSettings = z
  .strictObject({
    apiKeyLogin: z.enum(['warn', 'refuse']).default('warn'),
    /** Base URLs that may be inherited from the daemon's environment. */
    approvedBaseUrls: z.array(z.string()).default([]),
  })
  .prefault({});

export interface Audit {
  framework: FrameworkName;
  /** The names alone. */
  variables: string[];
  apiKey: boolean;
  /** Why it was not started. */
  refusal?: string;
}

const API_KEY_CHECKS: Partial<Record<FrameworkName, typeof usesApiKey>> = { 'codex-cli': usesApiKey };

export function auditCredentials(
  framework: FrameworkName,
  env: Record<string, string>,
  configured: Record<string, string>,
  { apiKeyLogin, approvedBaseUrls }: z.infer<typeof credentialSettings>,
  report: (audit: Audit) => void,
): void {
  const { title, loginCommand } = frameworks[framework];
  const apiKey = API_KEY_CHECKS[framework]?.(env) ?? false;
  const unapproved = Object.entries(env).find(
    ([name, value]) =>
      name.endsWith('_BASE_URL') && !(name in configured) && !approvedBaseUrls.includes(value),
  );
  let refusal: string | undefined;
  if (unapproved) {
    const [name, url] = unapproved;
    const host = URL.canParse(url) ? new URL(url).host : 'not a URL';
    refusal = `${name} (${host}) comes from the environment, and would get ${title}'s prompts and credentials. Unset it, or approve it in config.json under credentials.approvedBaseUrls or frameworkEnv. Then restart coppice.`;
  } else if (apiKey && apiKeyLogin === 'refuse') {
    refusal = `${title} is logged in by API key, which credentials.apiKeyLogin refuses. Run \`${loginCommand}\`.`;
  }
  report({ framework, variables: Object.keys(env).sort(), apiKey, refusal });
  if (refusal) throw new OutageError({ kind: unapproved ? 'launch' : 'logged-out', cause: refusal });
}
