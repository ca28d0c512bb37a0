/** Rates an MCP call by its verb and by how many items it touches. A verb that is not known is not a read. */
import { destroysData } from './commands.js';
import type { Guard, GuardRules } from './guard.js';

type Effect = 'read' | 'write' | 'modify' | 'delete';
export type Risk = 'none' | 'low' | 'medium' | 'high' | 'critical';

/** Mildest first. */
const VERBS: [verbs: string, effect: Effect, isReversible: boolean][] = [
  [
    'get list read search find fetch view show describe count check status lookup resolve inspect snapshot screenshot',
    'read',
    true,
  ],
  ['create add insert write upload draft save comment open', 'write', true],
  [
    'update edit set modify patch rename move label mark assign close archive navigate click fill type select press',
    'modify',
    true,
  ],
  ['send post reply forward publish deploy merge push pay charge transfer submit invite', 'write', false],
  ['trash', 'delete', true],
  ['delete remove purge destroy drop erase wipe truncate revoke terminate', 'delete', false],
];
const UNKNOWN_VERB = ['', 'modify', false] as const;
const MAX_BATCH = 20;

const ACTIONS: Record<GuardRules['externalOperations'], Partial<Record<Risk, 'note' | 'ask' | 'deny'>>> = {
  supervised: { low: 'note', medium: 'ask', high: 'ask', critical: 'deny' },
  collaborative: { medium: 'note', high: 'ask', critical: 'ask' },
  autonomous: { high: 'note', critical: 'ask' },
};

export function wordsOfTool(tool: string): string[] {
  const action = tool.split('__').slice(2).join('_');
  return action
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/);
}

/** A later word may be a noun, as in `get_post`, so it counts only after "and", or if it deletes. */
function verbOf(words: string[]) {
  const ranks = words.map((word) => VERBS.findIndex(([verbs]) => verbs.split(' ').includes(word)));
  const first = ranks.findIndex((rank) => rank >= 0);
  const isJoined = (at: number): boolean => /^(and|or|then)$/.test(words[at - 1] ?? '');
  const verbs = ranks.filter((rank, at) => at === first || isJoined(at) || rank === VERBS.length - 1);
  const rank = Math.max(-1, ...verbs);
  // In `reset_status` the known word is the noun. One word may come before a read: the service's name.
  const isDoubtfulRead =
    rank === 0 &&
    (verbs.includes(-1) ||
      first > 1 ||
      (first === 1 && /^(status|count|view|check|list)$/.test(words.slice(1).join())));
  return (!isDoubtfulRead && VERBS[rank]) || UNKNOWN_VERB;
}

function countItems(value: unknown): number {
  if (Array.isArray(value)) return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  return Object.entries(value).reduce((most, [key, inner]) => {
    if (key === 'all' && inner === true) return Number.POSITIVE_INFINITY;
    return Math.max(most, key === 'count' && typeof inner === 'number' ? inner : countItems(inner));
  }, 1);
}

export function rateOperation(tool: string, input: Record<string, unknown>): Risk {
  const words = wordsOfTool(tool);
  const dropsData = [input.sql, input.query, input.statement].some(
    (text) => typeof text === 'string' && destroysData(text),
  );
  const [, named, isReversible] = verbOf(words);
  if (named === 'read') return 'none';
  const deletes = named === 'delete' || dropsData;
  const count = countItems(input);
  if (count > MAX_BATCH || words.includes('all') || words.includes('bulk')) return 'critical';
  const aggravations = [deletes, !isReversible, count > 1].filter(Boolean).length;
  return aggravations > 1 ? 'high' : aggravations === 1 ? 'medium' : 'low';
}

export const externalOperations: Guard = ({ call, input, rules }) => {
  if (call.kind !== 'mcp') return [];
  const risk = rateOperation(call.tool, input);
  const action = ACTIONS[rules.externalOperations][risk];
  const text = `It changes an outside service, at ${risk} risk.`;
  return action ? [{ action, text }] : [];
};
