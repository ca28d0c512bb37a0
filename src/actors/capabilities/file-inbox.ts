/**
 * Takes each `<name>.json` in the home's `inbox` folder as a message, in order of name, and removes it once that is
 * on disk. Its key is the file's identity, so a restart in between sends nothing twice.
 */
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type FSWatcher, lstatSync, mkdirSync, watch } from 'node:fs';
import { readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseInput } from '../../bridges/parse.js';
import { acceptMessage } from '../../bridges/public-commands.js';
import { parseRow } from '../../frameworks/jsonl.js';
import { Refusal } from '../../policies/refusal.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { afterwards } from '../completions/afterwards.js';
import { incomingMessage, MAX_TEXT_BYTES } from '../inbox.js';
import type { Runtime } from '../runtime.js';

const MAX_FILE_BYTES = 8 * MAX_TEXT_BYTES;

export function fileInbox(runtime: Runtime): WorkerSpec {
  const { bus, home } = runtime;
  const folder = join(home, 'inbox');

  async function take(file: string): Promise<void> {
    const facts = lstatSync(file, { throwIfNoEntry: false });
    // An empty one is still being written, and its next write brings us back.
    if (!facts || facts.isDirectory() || facts.size === 0) return;
    try {
      if (!facts.isFile()) throw new Refusal('invalid_request', 'it is a link');
      if (facts.size > MAX_FILE_BYTES) throw new Refusal('too_large', 'it is over 8 MiB');
      const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
        throw error.code === 'EACCES' ? new Refusal('invalid_request', 'coppice may not read it') : error;
      });
      if (!isUtf8(bytes)) throw new Refusal('invalid_request', 'it is not in UTF-8');
      const written = parseRow(new TextDecoder().decode(bytes), z.looseObject({}));
      if (!written) throw new Refusal('invalid_request', 'it must hold one JSON object');
      // A copy can keep a file's `mtime` and be given the same inode, but its `ctime` is new.
      const key = createHash('sha256').update(`${file} ${facts.ino} ${facts.ctimeMs}`).digest('hex');
      await acceptMessage(bus, parseInput(incomingMessage, { key, ...written }));
      await rm(file, { force: true });
    } catch (error) {
      if (!(error instanceof Refusal) || error.status >= 500) throw error;
      await rename(file, `${file}.refused`);
      bus.publish('notice.post', { text: `${file} was refused: ${error.message}` });
    }
  }

  return {
    id: 'file-inbox',
    start(scope) {
      let watcher: FSWatcher | undefined;
      // A watch ends with its folder, which may have been removed since.
      const watchAnew = (): void => {
        watcher?.close();
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        watcher = watch(folder, { signal: scope.signal }, () => sweep(folder, undefined));
        watcher.on('error', scope.crash);
      };
      const sweep = afterwards(runtime, scope, 'the file inbox could not be read', async () => {
        watchAnew();
        const names = (await readdir(folder)).filter((name) => name.endsWith('.json'));
        for (const name of names.sort()) await take(join(folder, name));
      });
      watchAnew();
      sweep(folder, undefined);
    },
  };
}
