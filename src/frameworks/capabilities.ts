/** The names of what coppice can do with a CLI. A framework declares only those that are built and tested for it. */

/** What coppice does with every framework. */
export const SHARED_CAPABILITIES = [
  'one-shot-completion',
  'structured-one-shot',
  'agentic-session-headless',
  'agentic-session-interactive',
  'warm-session-inbox',
  'tool-access',
  'tool-allowlist',
  'file-system-access',
  'path-allowlist',
  'bash-execution',
  'web-access',
  'live-output-stream',
  'conversation-log-reader',
  'conversation-log-tailer',
  'conversation-log-provider',
  'hook-event-receiver',
  'subagent-lifecycle-observer',
  'session-id',
  'usage-meter-provider',
  'process-lifecycle',
  'interactive-prompt-observer',
  'input-injection',
  'hard-kill',
  'interrupt',
  'stop-gate-interceptor',
  'timeout-bound',
  'idle-bound',
  'auth-credential-injection',
  'credential-storage-provider',
  'context-scope-control',
  'compaction-lifecycle',
  'intelligence-call-queue',
  'provider-scaffolder',
  'mcp-tool-registry',
  'session-resume-index',
  'thread-fork',
  'thread-rollback',
  'profile-switcher',
  'trusted-project-gate',
] as const;

export type Capability =
  | (typeof SHARED_CAPABILITIES)[number]
  | 'sandbox-level'
  | 'shell-environment-policy'
  | 'custom-model-provider';
