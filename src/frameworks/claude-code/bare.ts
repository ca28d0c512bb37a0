/** How Claude Code is run for completions: no tools, and none of the user's settings, memory or instructions. */
import type { Installation } from '../framework.js';
import { SYSTEM_PROMPT } from '../worker.js';

export const BARE_ARGS = [
  ...['--tools', ''],
  ...['--system-prompt', SYSTEM_PROMPT],
  ...['--setting-sources', ''],
  ...['--permission-mode', 'manual'],
  '--strict-mcp-config',
];

export function bareEnv({ env }: Installation): Record<string, string> {
  return {
    // Its own ten retries would outlast a caller's deadline, and hide the cause.
    CLAUDE_CODE_MAX_RETRIES: '2',
    ...env,
    CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
    CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: '1',
    CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: '1',
    CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
    CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1',
    // A REPL would keep every caller's prompt in the user's history, paste cache and transcripts.
    CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1',
  };
}
