/** What every guard is given, and what it may find. */
import type { Grounds, ToolCall } from '../permissions.js';
import type { Script } from './shell.js';

export const PROFILES = ['supervised', 'collaborative', 'autonomous'] as const;

export interface Lists {
  /** When given, nothing else may be used. */
  allow?: string[];
  deny: string[];
}

export interface GuardRules {
  level: 1 | 2;
  externalOperations: (typeof PROFILES)[number];
  tools: Lists;
  paths: Lists;
  advisers: boolean;
  identity: string;
  /** What the agent has, by name, with how that is known. */
  abilities: Record<string, string>;
}

export interface GuardGrounds extends Grounds {
  userHome: string;
  rules: GuardRules;
  /** Where an absolute path leads, with links followed. */
  follow(path: string): string;
  /** The names in a folder, if it can be read. */
  list(folder: string): string[];
  /** The text of the manifests and lockfiles that govern a folder. */
  manifests(folder: string): string[];
}

export interface Case extends GuardGrounds {
  call: ToolCall;
  input: Record<string, unknown>;
  /** Empty unless the call is a shell command. */
  script: Script;
}

export interface Finding {
  /** Besides `deny` and `ask`: `rethink` denies a call the first time only, `advise` adds context, `note` is logged. */
  action: 'deny' | 'rethink' | 'ask' | 'advise' | 'note';
  text: string;
}

export type Guard = (given: Case) => Finding[];

export const deny = (text: string): Finding[] => [{ action: 'deny', text }];
export const ask = (text: string): Finding[] => [{ action: 'ask', text }];
export const advise = (text: string): Finding[] => [{ action: 'advise', text }];
