/**
 * After a change of version, tells the system topic what changed. The notice and the new version are one commit, so
 * it is said once however the daemon ends. A first start says nothing.
 */
import { readFile } from 'node:fs/promises';
import { changesBetween } from '../policies/changelog.js';
import { VERSION } from '../policies/version.js';
import { Versions } from '../store/versions.js';
import { IGNORE, type WorkerSpec } from '../supervisors/index.js';
import { complete } from './completions/complete.js';
import type { Runtime } from './runtime.js';
import { announce, SYSTEM_TOPIC } from './turns.js';

export function upgradeNotice(runtime: Runtime): WorkerSpec {
  const versions = new Versions(runtime.store.db);
  return {
    id: 'upgrade-notice',
    restart: 'temporary',
    start(scope) {
      const [from, to] = [versions.last(), VERSION];
      if (from === undefined) versions.add(to);
      if (from === undefined || from === to) return IGNORE;

      scope.guard(async () => {
        const changelog = await readFile(new URL('../../CHANGELOG.md', import.meta.url), 'utf8').catch(
          () => '',
        );
        const changes = changesBetween(changelog, from, to);
        const { text, wordedBy } = changes
          ? await word(runtime, changes, scope.signal)
          : { text: '', wordedBy: 'nobody' };
        runtime.store.transaction(() => {
          announce(runtime, SYSTEM_TOPIC, `coppice is now ${to}, and was ${from}.\n\n${text}`.trim());
          versions.add(to);
        });
        runtime.log.info({ from, to, wordedBy }, 'told of the new version');
      })();
      return undefined;
    },
  };
}

async function word(
  runtime: Runtime,
  changes: string,
  signal: AbortSignal,
): Promise<{ text: string; wordedBy: string }> {
  const prompt = `Tell the owner of coppice what its upgrade changes for them, in a few plain sentences. Add nothing to this changelog:\n\n${changes}`;
  for (const model of ['fast', 'balanced']) {
    try {
      const { text } = await complete(
        runtime,
        { prompt, caller: 'upgrade-notice', model, timeoutMs: 300_000 },
        signal,
      );
      return { text, wordedBy: model };
    } catch (error) {
      signal.throwIfAborted();
      runtime.log.warn({ model, cause: (error as Error).message }, 'the upgrade notice was not worded');
    }
  }
  return { text: changes, wordedBy: 'the changelog' };
}
