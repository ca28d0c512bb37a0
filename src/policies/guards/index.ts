/**
 * The one table of guards, for every framework. Each sees every tool call, and none can let through what another
 * or the permission mode holds back. A guard that throws asks a person.
 */
import type { ToolCall } from '../permissions.js';
import { deferral, grounding, outboundPosts, reflection, unknownPackages } from './advisers.js';
import { pathLists, toolLists } from './allowlists.js';
import { dangerousCommands } from './commands.js';
import { externalOperations } from './external.js';
import { ownHome, removals, writes } from './files.js';
import { ask, type Finding, type Guard, type GuardGrounds } from './guard.js';
import { readScript } from './shell.js';
import { UNKNOWN } from './words.js';

const GUARDS: Record<string, Guard> = {
  toolLists,
  pathLists,
  ownHome,
  removals,
  writes,
  dangerousCommands,
  externalOperations,
};
const ADVISERS: Record<string, Guard> = { unknownPackages, outboundPosts, grounding, deferral, reflection };

export interface Report extends Finding {
  guard: string;
}

export function runGuards(call: ToolCall, input: Record<string, unknown>, grounds: GuardGrounds): Report[] {
  const attempt = (guard: string, judge: () => Report[]): Report[] => {
    try {
      return judge();
    } catch (error) {
      return ask(`It could not be checked: ${(error as Error).message}`).map((found) => ({
        ...found,
        guard,
      }));
    }
  };
  return attempt('shell', () => {
    const source = call.kind === 'shell' ? (call.command ?? UNKNOWN) : '';
    const script = readScript(source, { ...grounds, cwd: call.cwd ?? grounds.workspace });
    const given = { ...grounds, call, input, script };
    return Object.entries({ ...GUARDS, ...(grounds.rules.advisers && ADVISERS) }).flatMap(([guard, judge]) =>
      attempt(guard, () => judge(given).map((found) => ({ ...found, guard }))),
    );
  });
}
