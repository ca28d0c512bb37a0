/** Opens a topic's pane, resuming its conversation where there is one to resume. */
import { existsSync } from 'node:fs';
import type { HookTrust, LaunchOptions } from '../../frameworks/framework.js';
import { type FrameworkName, frameworks } from '../../frameworks/index.js';
import type { LaunchSettings } from '../../frameworks/profile.js';
import { OutageError } from '../../policies/outage.js';
import type { Placement } from '../../store/sessions.js';
import { AgentPane, newPaneId } from '../pane/agent-pane.js';
import type { Runtime } from '../runtime.js';
import { sharesHistory, wantedPlacement } from './placement.js';
import { launches, requireProfile } from './profiles.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'hooks.checked': HookTrust & { framework: FrameworkName };
  }
}

/** Returns whether the agent is already booted, as a spare one is. */
export async function launchAgent(
  runtime: Runtime,
  topicId: number,
  resume: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const { store, installations, panes } = runtime;
  const placement = wantedPlacement(runtime, topicId);
  installations.find(placement.framework);
  const { profile } = store.topics.get(topicId);
  requireProfile(runtime, profile);
  const { settings } = launches(runtime)(profile, placement.framework, placement.workspace);
  const model = await modelOf(runtime, placement, settings);
  signal.throwIfAborted();

  const before = store.sessions.get(topicId);
  const { conversation = null, transcript = null } = before && sharesHistory(before, placement) ? before : {};
  const resumed = resume && conversation && transcript && existsSync(transcript) ? conversation : undefined;
  const history = resumed ? 'resumed' : conversation ? 'lost' : 'none';
  const knownThrough = resumed ? (before?.knownThrough ?? 0) : 0;
  // A CLI that resumes may not name its model again.
  const known = resumed && before?.askedModel === placement.askedModel ? before.model : null;
  const session = {
    ...placement,
    topicId,
    model: model ?? known,
    conversation,
    transcript,
    history,
    knownThrough,
  } as const;

  const spare = resumed ? undefined : panes.takeSpare(placement);
  // A new pane is recorded before it opens, so that no crash can leave one that nobody knows of.
  const recorded = spare ?? { pane: newPaneId(`t${topicId}`), panePid: null, agentPid: null };
  store.sessions.save({ ...session, ...recorded });
  if (spare) return true;

  const pane = new AgentPane(runtime, recorded.pane, frameworks[placement.framework]);
  const panePid = await openAgent(runtime, pane, { ...placement, model, resume: resumed, settings }, signal);
  store.sessions.update(topicId, { panePid });
  return false;
}

/** A local server has none of the vendor's models, so a tier means nothing there. */
export async function modelOf(
  { installations }: Runtime,
  { framework, askedModel }: Placement,
  { localModel }: LaunchSettings,
): Promise<string | undefined> {
  return localModel ? localModel.model : installations.resolveModel(framework, askedModel);
}

/** Starts the CLI, with our hooks. Returns its launcher's pid. */
export async function openAgent(
  { installations, home, bus, terminal }: Runtime,
  pane: AgentPane,
  {
    framework,
    workspace,
    permissions,
    model,
    resume,
    settings,
  }: Pick<Placement, 'framework' | 'workspace' | 'permissions'> &
    Pick<LaunchOptions, 'model' | 'resume' | 'settings'>,
  signal: AbortSignal,
): Promise<number> {
  const cli = installations.find(framework);
  await pane.createFolder();
  const { args, hooks } = await pane.framework.prepareLaunch(cli, {
    dir: pane.dir,
    home,
    workspace,
    permissions,
    model,
    resume,
    settings,
  });
  signal.throwIfAborted();
  if (hooks) bus.publish('hooks.checked', { ...hooks, framework });
  // Without its hooks an agent would run unguarded, and its replies would never be heard.
  if (hooks?.cause) throw new OutageError({ kind: 'hooks', cause: hooks.cause });

  const pid = await pane.open({ command: cli.binary, args, cwd: workspace, env: cli.env });
  if (signal.aborted) await terminal.close(pane.id);
  signal.throwIfAborted();
  return pid;
}
