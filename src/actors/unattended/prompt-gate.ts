/**
 * Relays a menu that no hook announced, as an approval that asks its question, and has the session choose what the
 * person answers. It never chooses by itself. The approval holds the menu, so an answer outlasts a restart.
 */
import { randomBytes } from 'node:crypto';
import { readMenu } from '../../frameworks/menus.js';
import type { Question } from '../../policies/permissions.js';
import type { Approval } from '../../store/approvals.js';
import type { Topic } from '../../store/topics.js';
import type { WorkerSpec } from '../../supervisors/index.js';
import { closeApproval, DIALOG, openApproval } from '../approvals.js';
import { within } from '../binding.js';
import type { Runtime } from '../runtime.js';
import { lookAt } from './activity.js';
import { recordFinding, tellPerson } from './records.js';
import { sentinel } from './sentinel.js';
import type { UnattendedSettings } from './settings.js';

/** The menu at the last look. */
interface Shown {
  key: string;
  isRelayed: boolean;
}
const NOTHING: Shown = { key: '', isRelayed: false };

const keyOf = (menu: Question | undefined): string => JSON.stringify([menu?.question, menu?.options]);

export function promptGate(runtime: Runtime<UnattendedSettings>, topic: Topic): WorkerSpec {
  const { bus, store } = runtime;
  const topicId = topic.id;
  return sentinel(runtime, {
    name: 'prompt',
    topicId,
    checkMs: runtime.config.sentinels.promptGate.checkMs,
    isOnDuty: ({ state, outage }) => state === 'busy' || state === 'waiting' || outage === 'dialog',
    start(scope) {
      let shown: Shown = NOTHING;
      bus.subscribe(
        `approval.${topicId}.closed`,
        async ({ id, tool, status }) => {
          if (tool !== DIALOG) return;
          if (status !== 'withdrawn') await obey(runtime, topic, store.approvals.get(id) as Approval);
          // After a refusal the same menu is not put again. After an answer it is a new question.
          if (status === 'allowed' || status === 'withdrawn') shown = NOTHING;
        },
        within(scope),
      );
      bus.subscribe(
        `session.${topicId}.*`,
        ({ state }) => {
          if (state === 'idle' || state === 'starting') shown = NOTHING;
        },
        within(scope),
      );

      return async (signal) => {
        const sight = await lookAt(runtime, topicId);
        signal.throwIfAborted();
        const menu =
          sight && sight.state !== 'ready' && sight.state !== 'busy' ? readMenu(sight.screen) : undefined;
        const open = store.approvals.open(topicId);
        const ours = open.find(({ call }) => call.tool === DIALOG);
        const key = keyOf(menu);
        if (ours && keyOf(ours.call.questions?.[0]) !== key) {
          closeApproval(runtime, ours.id, 'withdrawn');
        } else if (ours) {
          shown = { key, isRelayed: true };
          if (Date.now() > (ours.createdAt + ours.expiresAt) / 2)
            tellPerson(
              runtime,
              topicId,
              `A dialog still waits for an answer: ${menu?.question}`,
              `dialog:${ours.id}`,
            );
        } else if (open.length > 0 || runtime.takeovers.has(topicId)) {
          // The CLI shows a hook's request as a dialog too, and a person at the keyboard needs no relay.
          shown = NOTHING;
        } else if (shown.key !== key) {
          // A menu must stand for two looks, so that one on its way out is not relayed.
          shown = { key, isRelayed: false };
        } else if (menu && !shown.isRelayed) {
          shown = { key, isRelayed: true };
          relay(runtime, topic, menu);
        }
        return undefined;
      };
    },
  });
}

function relay(runtime: Runtime, { id: topicId, name }: Topic, { question, options }: Question): void {
  recordFinding(runtime, { topicId, sentinel: 'prompt-gate', action: 'relay', reason: question });
  openApproval(runtime, {
    id: randomBytes(6).toString('hex'),
    topicId,
    likeness: null,
    reason: "The agent's terminal shows a dialog.",
    call: {
      tool: DIALOG,
      kind: 'question',
      summary: question,
      paths: [],
      questions: [{ question, options }],
    },
  });
  // Within a turn the session then shows `waiting`. Between turns it stays `degraded`.
  if (runtime.sessions.of(topicId)?.outage === undefined)
    runtime.bus.publish(`topic.${topicId}.changed`, { topic: name });
}

async function obey(runtime: Runtime, topic: Topic, { id, status, answers, call }: Approval): Promise<void> {
  const menu = call.questions?.[0] as Question;
  const record = (action: string, reason: string): void =>
    recordFinding(runtime, { topicId: topic.id, sentinel: 'prompt-gate', action, reason });
  if (status !== 'allowed') {
    const reason = `a dialog was dismissed, as ${status === 'denied' ? 'the user declined it' : 'nobody answered it'}`;
    record('dismiss', reason);
    // Esc dismisses it within a turn. Between turns there is nothing to interrupt, and the session stays degraded.
    return runtime.bus.publish(`topic.${topic.id}.unstick`, { topic: topic.name, reason });
  }
  const answer = answers?.[0]?.trim().toLowerCase() ?? '';
  const named = menu.options.findIndex((label) => label.toLowerCase() === answer);
  const option = named >= 0 ? named : Number(answer) - 1;
  const label = menu.options[option];
  if (label === undefined) {
    const text = 'A dialog takes one of its options, by its label or number. It will be put to you again.';
    return tellPerson(runtime, topic.id, text, `dialog:${id}:again`);
  }
  const isChosen = await runtime.bus
    .request(`topic.${topic.id}.choose`, { menu, option }, { timeout: 30_000 })
    .catch(() => false);
  record(isChosen ? 'choose' : 'miss', label);
}
