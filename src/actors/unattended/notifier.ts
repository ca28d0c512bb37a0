/**
 * Gathers what is posted to `notice.post` and says it as one message on the system topic. A notice is on disk from
 * the moment it is heard, and leaves in the commit that says it, so a restart neither loses nor repeats one.
 */
import { Notices } from '../../store/notices.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { announce, SYSTEM_TOPIC } from '../turns.js';
import type { UnattendedSettings } from './settings.js';

const MAX_CHARACTERS = 4000;
const MAX_SHOWN = 50;

/** Returns how many notices it sent. */
export function flushNotices(runtime: Runtime): number {
  return runtime.store.transaction(() => {
    const notices = new Notices(runtime.store.db).take();
    const lines = notices
      .slice(0, MAX_SHOWN)
      .map(({ text, times }) => (times > 1 ? `${text} (${times} times)` : text));
    if (notices.length > MAX_SHOWN) lines.push(`${notices.length - MAX_SHOWN} more are left out.`);
    if (lines.length > 0) announce(runtime, SYSTEM_TOPIC, lines.join('\n\n'));
    return notices.length;
  });
}

export function notifier(runtime: Runtime<UnattendedSettings>): WorkerSpec {
  const notices = new Notices(runtime.store.db);
  return {
    id: 'notifier',
    start(scope) {
      let timer: NodeJS.Timeout | undefined;
      const flush = scope.guard(() => {
        timer = undefined;
        flushNotices(runtime);
      });
      // Later notices do not put the timer back, so a steady stream cannot hold up the first.
      const gather = (): void => {
        timer ??= setTimeout(flush, runtime.config.notices.gatherMs);
      };
      scope.defer(() => clearTimeout(timer));
      runtime.bus.subscribe(
        'notice.post',
        ({ text }) => {
          notices.add(text.slice(0, MAX_CHARACTERS).toWellFormed());
          gather();
        },
        within(scope),
      );
      gather();
    },
  };
}
