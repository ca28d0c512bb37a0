/** The tables that runs and sentinels share, and the two ways in which a sentinel leaves word. */
import { type Finding, Findings } from '../../store/findings.js';
import type { Store } from '../../store/index.js';
import { OpenCalls } from '../../store/open-calls.js';
import { Runs } from '../../store/runs.js';
import type { Runtime } from '../runtime.js';
import { announce } from '../turns.js';

declare module '../../bus/index.js' {
  interface Subjects {
    /** The last word is the sentinel's name. */
    'sentinel.*.*': Finding & { topic: string };
  }
}

interface Records {
  runs: Runs;
  findings: Findings;
  openCalls: OpenCalls;
}

const records = new WeakMap<Store, Records>();

export function recordsOf({ store }: Runtime): Records {
  const found = records.get(store) ?? {
    runs: new Runs(store.db),
    findings: new Findings(store.db),
    openCalls: new OpenCalls(store.db),
  };
  records.set(store, found);
  return found;
}

/** Whether an unattended run is going on in the topic. One look-up by primary key. */
export const isRun = (runtime: Runtime, topicId: number): boolean =>
  recordsOf(runtime).runs.openIn(topicId) !== undefined;

export function recordFinding(runtime: Runtime, found: Omit<Finding, 'at'>): void {
  const finding = { ...found, at: Date.now() };
  recordsOf(runtime).findings.add(finding);
  const event = { ...finding, topic: runtime.store.topics.get(found.topicId).name };
  runtime.log.info({ topic: event.topic, action: found.action }, `sentinel.${found.sentinel}`);
  runtime.bus.publish(`sentinel.${found.topicId}.${found.sentinel}`, event);
}

/** Says something in the topic, once for each key. Nobody reads a run's topic, so its owner gets a notice too. */
export function tellPerson(runtime: Runtime, topicId: number, text: string, key: string): void {
  if (runtime.store.messages.withKey(topicId, key)) return;
  const { name } = runtime.store.topics.get(topicId);
  announce(runtime, name, text, key);
  if (isRun(runtime, topicId)) runtime.bus.publish('notice.post', { text: `${name}: ${text}` });
}
