/** Gives one pane's tool calls to the permission policy and the guards, and makes one verdict of what they say. */
import { homedir } from 'node:os';
import type { ToolEvent } from '../../frameworks/framework.js';
import type { GuardGrounds } from '../../policies/guards/guard.js';
import { type Report, runGuards } from '../../policies/guards/index.js';
import { judgeCall, judgeRequest, type Verdict } from '../../policies/permissions.js';
import type { Session } from '../../store/sessions.js';
import type { Runtime } from '../runtime.js';
import { filesOf } from '../session/placement.js';
import { follow, list, manifests } from './disk.js';
import { countAction } from './scope-checkpoint.js';
import { abilitiesOf, settingsOf } from './settings.js';

declare module '../../bus/index.js' {
  interface Subjects {
    'guard.*.found': Report & { topicId: number; tool: string };
  }
}

const MAX_RETHOUGHT = 50;

export class ToolGuards {
  readonly #grounds: GuardGrounds;
  /** The calls that were sent back for a second thought. A restart forgets them, which costs one more. */
  #rethought: string[] = [];

  constructor(
    private readonly runtime: Runtime,
    private readonly session: Session,
  ) {
    this.#grounds = {
      mode: session.permissions,
      workspace: session.workspace,
      home: runtime.home,
      files: filesOf(runtime, session.topicId),
      userHome: follow(homedir()),
      rules: { ...settingsOf(runtime), abilities: abilitiesOf(runtime) },
      follow,
      list,
      manifests,
    };
  }

  judge({ type, call, input }: ToolEvent): Verdict & { context?: string } {
    const isFirstLook = type === 'tool';
    const permitted = (isFirstLook ? judgeCall : judgeRequest)(call, this.#grounds);
    if (permitted.decision === 'deny') return permitted;

    const reports = runGuards(call, input, this.#grounds);
    if (isFirstLook) {
      countAction(this.runtime, this.session.topicId, call);
      for (const report of reports) this.#publish(report, call.tool);
    }
    const said = (action: Report['action']): string =>
      [...new Set(reports.filter((it) => it.action === action).map(({ text }) => text))]
        .slice(0, 5)
        .join(' ');
    const [denial, risk] = [said('deny'), said('ask')];
    if (denial) return { decision: 'deny', reason: `A guard blocked this. ${denial}` };

    const doubt = said('rethink') || (this.#grounds.rules.level === 2 ? risk : '');
    if (doubt && isFirstLook && !this.#rethought.includes(call.summary)) {
      this.#rethought = [call.summary, ...this.#rethought].slice(0, MAX_RETHOUGHT);
      const reason = `Not run yet. ${doubt} Check that it is right and needed: change it, or make the same call again.`;
      return { decision: 'deny', reason };
    }
    return {
      ...(risk ? { decision: 'ask', reason: risk } : permitted),
      context: said('advise') || undefined,
    };
  }

  #publish(report: Report, tool: string): void {
    const { topicId } = this.session;
    const { guard, action } = report;
    if (action !== 'advise') this.runtime.log.info({ topicId, tool, guard, action }, 'a guard spoke');
    this.runtime.bus.publish(`guard.${topicId}.found`, { ...report, topicId, tool });
  }
}
