/** Keeps each agent's open tool calls in the store, so that after a restart a long call is still no stall. */
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { recordsOf } from './records.js';

export function callTracker(runtime: Runtime): WorkerSpec {
  const { bus, store } = runtime;
  const { openCalls } = recordsOf(runtime);
  // A call that was denied or interrupted reports no end.
  const clear = ({ topicId }: { topicId: number }): void => {
    if (openCalls.of(topicId).length > 0) store.lightly(() => openCalls.clear(topicId));
  };
  return {
    id: 'call-tracker',
    start(scope) {
      bus.subscribe(
        'agent.*.tool',
        ({ topicId, callId = '', kind = null, summary = null }) =>
          store.lightly(() => openCalls.add({ topicId, callId, kind, summary, at: Date.now() })),
        within(scope),
      );
      bus.subscribe(
        'agent.*.tool_ended',
        ({ topicId, callId = '' }) => store.lightly(() => openCalls.remove(topicId, callId)),
        within(scope),
      );
      bus.subscribe('agent.*.prompted', clear, within(scope));
      bus.subscribe('session.*.asleep', clear, within(scope));
    },
  };
}
