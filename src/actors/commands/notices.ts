import { flushNotices } from '../unattended/notifier.js';
import type { Command } from './command.js';

export const flush: Command = {
  summary: 'Send the notices that are being gathered now',
  run(runtime) {
    const count = flushNotices(runtime);
    return count === 0 ? 'No notices are waiting.' : `Sent ${count} ${count === 1 ? 'notice' : 'notices'}.`;
  },
};
