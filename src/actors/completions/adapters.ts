/** The ways to get a completion. An adapter is listed by the function that starts it, so none can be a mere claim. */
import { startHeadless as startClaude } from '../../frameworks/claude-code/headless.js';
import { claudeRepl } from '../../frameworks/claude-code/repl.js';
import { startHeadless as startCodex } from '../../frameworks/codex-cli/headless.js';
import type { Installation } from '../../frameworks/framework.js';
import type { FrameworkName } from '../../frameworks/index.js';
import type { Worker, WorkerOptions } from '../../frameworks/worker.js';
import type { Candidate } from '../../policies/usage.js';
import type { Runtime } from '../runtime.js';
import { replWorker } from './repl-worker.js';

export interface Adapter {
  name: string;
  framework: FrameworkName;
  draws: Candidate['draws'];
  /** Its workers are the pool's REPLs, which are always kept. Others start on demand. */
  standing: boolean;
  start(cli: Installation, options: WorkerOptions, runtime: Runtime): Promise<Worker>;
}

export const ADAPTERS: Adapter[] = [
  {
    name: 'anthropic-interactive-pool',
    framework: 'claude-code',
    draws: 'subscription',
    standing: true,
    start: replWorker('claude-code', claudeRepl),
  },
  {
    name: 'anthropic-headless',
    framework: 'claude-code',
    draws: 'sdk-credit',
    standing: false,
    start: startClaude,
  },
  { name: 'openai-codex', framework: 'codex-cli', draws: 'subscription', standing: false, start: startCodex },
];

/** Which adapters have each capability. The conformance suite fails for a name that it has no proof of. */
const CAPABILITIES: Record<string, (adapter: Adapter) => boolean> = {
  'one-shot-completion': () => true,
  'structured-one-shot': () => true,
  'timeout-bound': () => true,
  'hard-kill': () => true,
  'usage-meter-provider': () => true,
  'exact-usage': ({ standing }) => !standing,
};

export const capabilitiesOf = (adapter: Adapter): string[] =>
  Object.keys(CAPABILITIES).filter((name) => CAPABILITIES[name]?.(adapter));
