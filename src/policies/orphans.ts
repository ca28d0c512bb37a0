/** Sorts the machine's processes. Ours are known by their mark alone; a name only ever leads to a report. */
import { basename } from 'node:path';
import { type ProcessInfo, withDescendants } from '../terminal/processes.js';

/** The panes with a process that began by `before`. Never the one that we run in. */
export function panesOlderThan(processes: ProcessInfo[], before: number, self: number): string[] {
  const own = processes.find(({ pid }) => pid === self)?.pane;
  const old = processes.filter(({ pane, startedAt }) => pane !== own && startedAt <= before);
  return [...new Set(old.flatMap(({ pane }) => pane ?? []))];
}

/** Each run of `program` that is not ours, once. A CLI that serves MCP for something else is not an agent. */
export function externalAgents(processes: ProcessInfo[], program: string, self: number): ProcessInfo[] {
  const roots = processes.filter(({ pid, pane }) => pid === self || pane !== undefined);
  const ours = new Set(withDescendants(roots, processes));
  const named = processes.filter(
    (it) =>
      !ours.has(it) &&
      [it.name, basename(it.argv[0] ?? '')].some((name) => basename(name, '.exe') === program),
  );
  // The innermost is the CLI itself, behind any wrapper of the same name.
  return named.filter(
    ({ pid, argv }) => !named.some(({ ppid }) => ppid === pid) && !/^mcp(-server)?$/.test(argv[1] ?? ''),
  );
}
