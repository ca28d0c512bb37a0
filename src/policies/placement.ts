/** Which node gets a topic. */
export interface Candidate {
  name: string;
  frameworks: string[];
  workspaces: string[];
  freeSeats: number;
}

export interface Need {
  framework: string;
  /** By name. Null is each node's default one. */
  workspace: string | null;
}

export const canRun = ({ frameworks, workspaces }: Omit<Candidate, 'freeSeats'>, need: Need): boolean =>
  frameworks.includes(need.framework) && (need.workspace === null || workspaces.includes(need.workspace));

/** The node that had it last, as its files are there, and otherwise the one with the most room. */
export function chooseNode(
  candidates: Candidate[],
  need: Need,
  last: string | undefined,
): string | undefined {
  const able = candidates
    .filter((candidate) => canRun(candidate, need))
    .sort((a, b) => b.freeSeats - a.freeSeats);
  return (able.find(({ name }) => name === last) ?? able[0])?.name;
}
