/** Opens a topic's pane, resuming its conversation where there is one to resume. */
import { existsSync } from 'node:fs';
import type { HookTrust } from '../../frameworks/framework.js';
import { type FrameworkName, frameworks } from '../../frameworks/index.js';
import { OutageError } from '../../policies/outage.js';
import { AgentPane, newPaneId } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { sharesHistory, wantedPlacement } from './placement.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'hooks.checked': HookTrust & { framework: FrameworkName };
  }
}

export async function launchAgent(
  runtime: Runtime,
  topicId: number,
  resume: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { store, installations, home, bus } = runtime;
  const placement = wantedPlacement(runtime, topicId);
  const framework = frameworks[placement.framework];
  const cli = installations.find(placement.framework);
  const model = await installations.resolveModel(placement.framework, placement.askedModel);
  signal.throwIfAborted();

  const before = store.sessions.get(topicId);
  const { conversation = null, transcript = null } = before && sharesHistory(before, placement) ? before : {};
  const resumed = resume && conversation && transcript && existsSync(transcript) ? conversation : undefined;
  const history = resumed ? 'resumed' : conversation ? 'lost' : 'none';

  // The pane is recorded first, so that no crash can leave one that nobody knows of.
  const pane = new AgentPane(runtime, newPaneId(`t${topicId}`), framework);
  const unopened = { pane: pane.id, panePid: null, agentPid: null };
  store.sessions.save({
    ...placement,
    ...unopened,
    topicId,
    model: model ?? null,
    conversation,
    transcript,
    history,
  });

  await pane.createFolder();
  const { workspace, permissions } = placement;
  const options = { dir: pane.dir, home, workspace, permissions, model, resume: resumed };
  const { args, hooks } = await framework.prepareLaunch(cli, options);
  signal.throwIfAborted();
  if (hooks) bus.publish('hooks.checked', { ...hooks, framework: placement.framework });
  // Without its hooks an agent would run unguarded, and its replies would never be heard.
  if (hooks?.cause) throw new OutageError({ kind: 'hooks', cause: hooks.cause });

  const panePid = await pane.open({ command: cli.binary, args, cwd: workspace, env: cli.env });
  if (signal.aborted) await runtime.terminal.close(pane.id);
  else store.sessions.update(topicId, { panePid });
}
