import { readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';

export const expandHome = (path: string): string => path.replace(/^~(?=\/|$)/, () => homedir());

/** Where a path really leads, with `~` and links followed, whether or not its last parts exist yet. */
export function absolutePath(from: string, path: string): string {
  const expanded = expandHome(path);
  return follow(isAbsolute(expanded) ? expanded : `${from}/${expanded}`);
}

function follow(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const parent = follow(dirname(path));
    const here = join(parent, basename(path));
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return here;
    try {
      // A link to nothing still says where a write would land.
      return absolutePath(parent, readlinkSync(here));
    } catch {
      return here;
    }
  }
}
