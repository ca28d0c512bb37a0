import type { FrameworkName } from '../frameworks/index.js';
import type { PermissionMode } from '../policies/permissions.js';
import { Repository } from './repository.js';

/** What an agent is launched with. A session whose placement is no longer the wanted one is respawned. */
export interface Placement {
  framework: FrameworkName;
  workspace: string;
  permissions: PermissionMode;
  askedModel: string | null;
  /** The local server that stands in for the vendor's. */
  localProvider: string | null;
  /** Stands for the profile's settings, the identity and the stored credentials. */
  stamp: string;
}

/** The facts from which a topic's session is adopted or resumed. */
export interface Session extends Placement {
  topicId: number;
  model: string | null;
  /** Recorded before the pane opens; `panePid` once it has, and `agentPid` once the CLI has been ready. */
  pane: string | null;
  panePid: number | null;
  agentPid: number | null;
  /** The CLI's own id for the conversation, once it has had a prompt. */
  conversation: string | null;
  transcript: string | null;
  /** What this pane started with, until its agent has been told what that lacks. */
  history: 'none' | 'resumed' | 'lost' | null;
  /** A branched conversation knows the messages up to this `seq`, though its transcript may not show them. */
  knownThrough: number;
}

export class Sessions extends Repository<Session> {
  get(topicId: number): Session | undefined {
    return this.sql('SELECT * FROM sessions WHERE topicId = ?').get(topicId);
  }

  withPanes(): Session[] {
    return this.sql('SELECT * FROM sessions INDEXED BY livePanes WHERE pane IS NOT NULL').all();
  }

  hasPane(pane: string): boolean {
    return this.sql('SELECT 1 FROM sessions WHERE pane = ?').get(pane) !== undefined;
  }

  save(session: Session): void {
    this.sql(
      `REPLACE INTO sessions (topicId, framework, workspace, permissions, askedModel, model, pane, panePid, agentPid,
         conversation, transcript, history, localProvider, stamp, knownThrough)
       VALUES (@topicId, @framework, @workspace, @permissions, @askedModel, @model, @pane, @panePid, @agentPid,
         @conversation, @transcript, @history, @localProvider, @stamp, @knownThrough)`,
    ).run(session);
  }

  update(topicId: number, changes: Partial<Omit<Session, 'topicId'>>): void {
    this.sql(`UPDATE sessions SET ${this.assignments(changes)} WHERE topicId = @topicId`).run({
      ...changes,
      topicId,
    });
  }
}
