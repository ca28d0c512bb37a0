/** The mark is the environment variable by which a process is known as ours: `<hash of the home>:<pane id>`. */
import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';

export const MARK_VARIABLE = 'COPPICE_PANE_MARK';

/** What the environment entry of each of this home's panes starts with; the pane's id follows. */
export function markPrefix(home: string): string {
  const hash = createHash('sha256').update(realPathOf(home)).digest('hex').slice(0, 16);
  return `${MARK_VARIABLE}=${hash}:`;
}

/** A home that has been deleted may still have processes. */
function realPathOf(home: string): string {
  try {
    return realpathSync.native(home);
  } catch {
    return resolve(home);
  }
}
