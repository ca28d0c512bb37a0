/** `coppice tree --watch`: shows the tree whenever it has changed, and waits out a restart of the daemon. */
import { setTimeout as pause } from 'node:timers/promises';
import type { TreeView } from '../actors/supervision.js';
import { call } from './client.js';
import { type JsonOption, show, warn } from './output.js';

const LOOK_EVERY_MS = 250;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

export async function watchTree(options: JsonOption, describe: (tree: TreeView) => string): Promise<never> {
  let seen: TreeView | string = await call<TreeView>('/tree');
  for (let last = ''; ; await pause(LOOK_EVERY_MS)) {
    if (last) seen = await call<TreeView>('/tree').catch((error: Error) => error.message);
    if (JSON.stringify(seen) === last) continue;
    last = JSON.stringify(seen);
    if (process.stdout.isTTY && !options.json) process.stdout.write(CLEAR_SCREEN);
    if (typeof seen === 'string') warn(seen);
    else show(seen, options, (tree) => `${describe(tree)}\n`);
  }
}
