/** Records what each CLI is started with, and warns once of a login that is billed by the token. */
import type { Audit } from '../../frameworks/credentials.js';
import { frameworks } from '../../frameworks/index.js';
import type { Runtime } from '../runtime.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'credentials.audited': Audit;
  }
}

export function reportAudits({ bus, log }: Runtime): (audit: Audit) => void {
  const warned = new Set<string>();
  const logged = new Set<string>();
  return (audit) => {
    const { framework, apiKey, refusal } = audit;
    bus.publish('credentials.audited', audit);
    // A CLI is started many times a minute, nearly always with the same variables.
    const level = apiKey || refusal ? 'warn' : 'info';
    log[logged.has(JSON.stringify(audit)) ? 'debug' : level](audit, 'credentials.audited');
    logged.add(JSON.stringify(audit));
    if (!apiKey || refusal || warned.has(framework)) return;
    warned.add(framework);
    const { title, loginCommand } = frameworks[framework];
    const text = `${title} is logged in by API key, so every token is billed. Run \`${loginCommand}\` to use a subscription.`;
    log.warn(text);
    bus.publish('notice.post', { text });
  };
}
