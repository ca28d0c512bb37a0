/** Which framework, model and workspace a topic's agent should have. */
import { join } from 'node:path';
import type { FrameworkName } from '../../frameworks/index.js';
import type { Placement } from '../../store/sessions.js';
import type { Runtime } from '../runtime.js';
import { launches } from './profiles.js';

export function frameworkOf({ store, config }: Runtime, topic: string): FrameworkName {
  const configured = Object.hasOwn(config.topicFrameworks, topic) ? config.topicFrameworks[topic] : undefined;
  return store.topics.named(topic)?.framework ?? configured ?? config.framework;
}

/** A message's own choice holds until the next prompt or `/route`, so that a run of them needs one launch. */
export function wantedPlacement(runtime: Runtime, topicId: number): Placement {
  const { store, config } = runtime;
  const topic = store.topics.get(topicId);
  const next = store.messages.nextQueued(topicId);
  const message = next?.kind === 'prompt' ? next : store.messages.lastPlaced(topicId);
  const framework = frameworkOf(runtime, topic.name);
  const chosen = message?.framework ?? framework;
  const workspace = topic.workspace ?? config.workspace;
  return {
    framework: chosen,
    askedModel: message?.model ?? (chosen === framework ? topic.model : null),
    workspace,
    ...launches(runtime)(topic.profile, chosen, workspace).placed,
    permissions: topic.permissions ?? config.permissions,
  };
}

/** Whether a conversation begun under one can be resumed under the other. */
export const sharesHistory = (a: Placement, b: Placement): boolean =>
  a.framework === b.framework && a.workspace === b.workspace && a.localProvider === b.localProvider;

export const isSamePlacement = (a: Placement, b: Placement): boolean =>
  sharesHistory(a, b) &&
  a.askedModel === b.askedModel &&
  a.permissions === b.permissions &&
  a.stamp === b.stamp;

/** Completions go to the vendor, so none is asked about such a topic unless the user calls for it. */
export const runsLocally = (runtime: Runtime, topicId: number): boolean =>
  wantedPlacement(runtime, topicId).localProvider !== null;

/** The folder of files that this topic's agent may read. */
export const filesOf = ({ config }: Runtime, topicId: number): string => join(config.files, String(topicId));
