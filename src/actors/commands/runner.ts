/** Answers commands at once, ahead of their topic's queue and without waking its agent. */
import { parseCommandLine } from '../../policies/command-line.js';
import { Refusal } from '../../policies/refusal.js';
import type { Message } from '../../store/messages.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { endTurn, type Outcome } from '../turns.js';
import type { Invocation } from './command.js';
import { COMMANDS } from './table.js';

export function commandRunner(runtime: Runtime): WorkerSpec {
  const { bus, store } = runtime;
  return {
    id: 'commands',
    start(scope) {
      const answer = scope.guard(async (message: Message | undefined) => {
        if (message) endTurn(runtime, message.id, await run(runtime, { message, scope }));
      });
      bus.subscribe(
        'turn.*.queued',
        ({ id, kind }) => {
          if (kind === 'command') answer(store.messages.get(id));
        },
        within(scope),
      );
      store.messages.openOfKind('command').forEach(answer);
    },
  };
}

/** Even a bug fails only its command: left open, it would crash this actor on every start. */
async function run(runtime: Runtime, invocation: Invocation): Promise<Outcome> {
  const { text, topicId } = invocation.message;
  try {
    const line = parseCommandLine(text);
    const command = line && COMMANDS.get(line.name);
    if (!line || !command) throw new Refusal('unknown_command', 'There is no such command. Try /help.');
    return {
      status: 'answered',
      reply: await command.run(runtime, runtime.store.topics.get(topicId), line.argument, invocation),
    };
  } catch (error) {
    if (error instanceof Refusal)
      return { status: 'failed', errorCode: error.code, errorMessage: error.message };
    runtime.log.error({ err: error }, 'a command failed');
    return { status: 'failed', errorCode: 'internal', errorMessage: (error as Error).message };
  }
}
