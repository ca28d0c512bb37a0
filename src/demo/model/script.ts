/** What a script is asked and what it may answer, in terms that are the same for every wire format. */
import type { IncomingHttpHeaders } from 'node:http';

export interface ModelRequest {
  api: 'messages' | 'responses';
  model: string;
  /** The CLI's session id. */
  conversation: string;
  /** The newest thing a user said, without the CLI's own context blocks, markers and paste wrapper. */
  prompt: string;
  /** Every user prompt in the history, oldest first, cleaned in the same way. */
  prompts: string[];
  /** The assistant texts in the history, oldest first. */
  replies: string[];
  /** The tool results that came after the newest prompt. */
  toolResults: string[];
  /** Native names of the tools on offer. Most Codex models list `exec` in place of the tools it wraps. */
  tools: string[];
  /** The JSON Schema of the structured output asked for. Answer with `{ text: JSON.stringify(value) }`. */
  schema: unknown | undefined;
  /** The CLI wants a summary to replace its history. Its instruction is not among `prompts`. */
  compaction: boolean;
  body: string;
  headers: IncomingHttpHeaders;
  /** Aborted when the CLI hangs up, or the server closes, before the answer is sent. */
  signal: AbortSignal;
}

export type ModelError = 'bad-request' | 'overloaded' | 'rate-limit' | 'auth' | 'usage-limit';

/**
 * Claude Code asks again whatever the server says: once after `auth`, and up to 11 times after `bad-request`,
 * dropping optional features as it goes. A script must repeat those two for the turn to fail.
 */
export interface Failure {
  error: ModelError;
  /** When a usage limit lifts, in epoch milliseconds. Defaults to an hour from now. */
  resetsAt?: number;
}

export type Output =
  | { text: string }
  /** Waits for the command, in Claude Code for ten minutes at most. `escalate` asks to run outside the CLI's sandbox. */
  | { shell: string; escalate?: boolean }
  /** Codex's patch format ends every file with a newline. */
  | { write: { path: string; content: string } }
  /** Any tool by its native name. For Codex, a string `input` makes it a free-form call, and `a.b` is `b` in namespace `a`. */
  | { tool: string; input: unknown };

export interface TokenUsage {
  /** Input tokens that were not read from the cache. */
  input: number;
  cached: number;
  output: number;
}

/** `disconnect` drops the connection with no answer. */
export type ModelAnswer = (Output | Failure | { error: 'disconnect' }) & {
  /** Extra response headers, such as usage windows. They override the server's own. */
  headers?: Record<string, string>;
  usage?: Partial<TokenUsage>;
};

export type Script = (request: ModelRequest) => ModelAnswer | Promise<ModelAnswer>;
