/** A REPL in a pane as a worker. The answer comes from its Stop hook, and a clear is confirmed by its SessionStart. */
import { once } from 'node:events';
import type { Repl } from '../../frameworks/claude-code/repl.js';
import type { Installation } from '../../frameworks/framework.js';
import { hookPayload } from '../../frameworks/hooks.js';
import { type FrameworkName, frameworks } from '../../frameworks/index.js';
import { ProviderError, type Worker, type WorkerOptions } from '../../frameworks/worker.js';
import { OutageError } from '../../policies/outage.js';
import { tagOf } from '../../policies/prompts.js';
import { estimateTokens } from '../../policies/usage.js';
import { awaitPrompt } from '../pane/keyboard.js';
import type { Runtime } from '../runtime.js';
import { HookedPane } from './hooked-pane.js';

export const SLOT_PANE = 'slot';

export const replWorker =
  (name: FrameworkName, repl: Repl) =>
  async (cli: Installation, options: WorkerOptions, runtime: Runtime): Promise<Worker> => {
    const { cwd, onEvent, signal } = options;
    const framework = frameworks[name];
    // Logged out, a REPL looks well until its first prompt.
    if (!(await framework.isLoggedIn(cli))) {
      const cause = `${framework.title} is not logged in, or does not run. Try \`${framework.loginCommand}\`.`;
      throw new OutageError({ kind: 'logged-out', cause });
    }
    const hooked = new HookedPane(runtime, SLOT_PANE, framework);
    const { pane, ended } = hooked;
    const exited = once(ended, 'abort').then(() => (ended.reason as Error).message);
    let model = options.model;
    let pid: number;
    try {
      await pane.createFolder();
      const launch = await repl.prepare(cli, pane.dir, options.model);
      const panePid = await pane.open({ command: cli.binary, cwd, ...launch });
      hooked.watch(panePid, (payload, event) => {
        const hook = hookPayload.safeParse(payload).data;
        if (event?.type === 'opened') {
          model = event.model ?? model;
          onEvent({ type: 'session-lifecycle', phase: 'started' });
        }
        if (!hook) onEvent({ type: 'usage-windows', windows: repl.readStatusLine(payload) });
        else if (!event) onEvent({ type: 'provider-raw', nativeName: hook.hook_event_name, payload });
      });
      await awaitPrompt(pane, { booting: true, patient: false }, AbortSignal.any([signal, ended]));
      pid = await pane.findAgent(panePid);
    } catch (error) {
      const cause = ended.reason ?? error;
      await hooked.close();
      throw cause;
    }

    let asked = 0;
    return {
      pid,
      exited,
      serves: (wanted) => wanted === options.model,
      async ask({ prompt }) {
        const text = `${tagOf(String(++asked))} ${repl.encode(prompt)}`;
        const end = await hooked.exchange(text, ({ type }) => type === 'replied' || type === 'failed');
        if (end.type === 'failed') throw ProviderError.of(end.failure);
        const reply = end.type === 'replied' ? end.text : '';
        const usage = estimateTokens(prompt, reply);
        onEvent({ type: 'message-delta', delta: reply });
        onEvent({ type: 'turn-end', usage, stopReason: 'end-of-turn' });
        return { text: reply, model, usage };
      },
      async clear() {
        await hooked.exchange(repl.clearCommand, (event) => event.type === 'opened' && event.cleared);
        await awaitPrompt(pane, { booting: false, patient: false }, ended);
      },
      close: () => hooked.close(),
    };
  };
