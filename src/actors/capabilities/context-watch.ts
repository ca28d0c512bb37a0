/** Tells a topic when its agent's context is nearly full: once, and again only after it has had room. */
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { announce } from '../turns.js';

const ADVICE = 'It may soon be compacted. To choose what is kept, send /compact with a few words.';

export function contextWatch(runtime: Runtime, warnAtPercent: number): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: 'context-watch',
    start(scope) {
      const warned = new Set<Topic['id']>();
      bus.subscribe(
        'context.*.measured',
        ({ topicId, usedPercent }) => {
          if (usedPercent < warnAtPercent) return void warned.delete(topicId);
          if (warned.has(topicId) || !store.sessions.get(topicId)) return;
          warned.add(topicId);
          const { name } = store.topics.get(topicId);
          announce(runtime, name, `The agent's context is ${usedPercent}% full. ${ADVICE}`);
        },
        within(scope),
      );
    },
  };
}
