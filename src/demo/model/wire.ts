/** What the server needs from a wire format, and the pieces that the formats share. */
import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Failure, ModelRequest, Output, TokenUsage } from './script.js';

export type Question = Omit<ModelRequest, 'body' | 'headers' | 'signal'>;

export interface Reading {
  question: Question;
  /** Set when no script should see the request: a title, a suggestion, a command that is still running. */
  sideAnswer: Output | undefined;
}

export interface StreamEvent {
  type: string;
  [field: string]: unknown;
}

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: unknown;
}

export interface WireFormat {
  /** Throws when the body is not a request in this format. */
  read(json: unknown, headers: IncomingHttpHeaders): Reading;
  stream(output: Output, usage: TokenUsage, question: Question): StreamEvent[];
  refuse(failure: Failure, message: string): Refusal;
}

export interface Entry {
  kind: 'prompt' | 'reply' | 'result';
  text: string;
}

export const SHELL_TIMEOUT_MS = 600_000;
export const SESSION_TITLE = JSON.stringify({ title: 'Scripted session' });

export function digest(history: Entry[]): Pick<Question, 'prompt' | 'prompts' | 'replies' | 'toolResults'> {
  const texts = (entries: Entry[], kind: Entry['kind']): string[] =>
    entries.filter((entry) => entry.kind === kind).map((entry) => entry.text);
  const prompts = texts(history, 'prompt');
  const sincePrompt = history.slice(history.findLastIndex((entry) => entry.kind === 'prompt') + 1);
  return {
    prompt: prompts.at(-1) ?? '',
    prompts,
    replies: texts(history, 'reply'),
    toolResults: texts(sincePrompt, 'result'),
  };
}

/** Cuts text by code point, so that no delta ends inside a surrogate pair. Long texts get larger deltas. */
export function deltas(text: string): string[] {
  const size = Math.max(24, Math.ceil(text.length / 32));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}

export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}

export function resetSeconds(failure: Failure): number {
  return Math.ceil((failure.resetsAt ?? Date.now() + 3_600_000) / 1000);
}
