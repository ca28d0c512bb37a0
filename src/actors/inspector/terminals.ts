/**
 * Shows topics' panes to viewers, each through an attached client of its own. A viewer's keys are refused until
 * they take the keyboard over, which one viewer of a topic can do at a time, and which ends when they go.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import type { IPty } from 'node-pty';
import { Refusal } from '../../policies/refusal.js';
import type { Topic } from '../../store/topics.js';
import { type AttachCommand, PANE_SIZE } from '../../terminal/terminal.js';
import type { Runtime } from '../runtime.js';
import type { Viewer } from './feeds.js';

const SCREEN_POLL_MS = 250;
/** With a row for tmux's status line, the client is just the size that panes are opened with. */
const SIZE = { cols: PANE_SIZE.columns, rows: PANE_SIZE.rows + 1 };

export interface TerminalUpdate {
  /** Comes first. With no `viewer`, the back end has nothing to attach to, and only its screen is shown. */
  opened?: { viewer?: string; cols: number; rows: number };
  output?: string;
}

declare module '../../bus/index.js' {
  interface Subjects {
    'keyboard.*.taken': { topic: string; topicId: number };
    'keyboard.*.released': { topic: string; topicId: number };
  }
}

interface Attached {
  topic: Topic;
  client: IPty;
  hasKeyboard: boolean;
}

export class Terminals {
  readonly #attached = new Map<string, Attached>();

  constructor(private readonly runtime: Runtime) {}

  paneOf(topic: Topic): string {
    const node = this.runtime.sessions.of(topic.id)?.node;
    if (node && node !== this.runtime.node)
      throw new Refusal('no_terminal', `This topic's terminal is on another machine, ${node}.`, 409);
    const { pane, panePid } = this.runtime.store.sessions.get(topic.id) ?? {};
    if (pane && panePid) return pane;
    throw new Refusal('no_terminal', 'This topic has no agent running. A message wakes it.', 409);
  }

  /** Resolves when the pane or the viewer has gone. */
  show(topic: Topic, pane: string, viewer: Viewer<TerminalUpdate>): Promise<void> {
    const command = this.runtime.terminal.attachCommand(pane);
    return command ? this.#attach(topic, command, viewer) : this.#mirror(pane, viewer);
  }

  takeOver(viewer: string, wanted: boolean): void {
    const { takeovers, bus } = this.runtime;
    const attached = this.#find(viewer);
    const { id: topicId, name: topic } = attached.topic;
    if (attached.hasKeyboard === wanted) return;
    if (wanted && takeovers.has(topicId))
      throw new Refusal('keyboard_taken', 'Another viewer has this keyboard.', 409);
    attached.hasKeyboard = wanted;
    takeovers[wanted ? 'add' : 'delete'](topicId);
    bus.publish(`keyboard.${topicId}.${wanted ? 'taken' : 'released'}`, { topic, topicId });
  }

  type(viewer: string, keys: string): void {
    const { hasKeyboard, client } = this.#find(viewer);
    if (!hasKeyboard) throw new Refusal('read_only', 'This terminal is read-only until you take over.', 409);
    client.write(keys);
  }

  #find(viewer: string): Attached {
    const attached = this.#attached.get(viewer);
    if (attached) return attached;
    throw new Refusal('not_found', 'That terminal is no longer open.', 404);
  }

  async #attach(
    topic: Topic,
    attach: AttachCommand,
    { send, signal }: Viewer<TerminalUpdate>,
  ): Promise<void> {
    const { spawn } = await import('node-pty');
    if (signal.aborted) return;
    // A person who is attached in a terminal of their own decides the pane's size.
    const args = [...attach.args, '-f', 'ignore-size'];
    const client = spawn(attach.command, args, { ...SIZE, name: 'xterm-256color', cwd: attach.cwd, env: {} });
    const viewer = randomUUID();
    this.#attached.set(viewer, { topic, client, hasKeyboard: false });
    send({ opened: { viewer, ...SIZE } });
    client.onData((output) => send({ output }));
    await new Promise((resolve) => {
      client.onExit(resolve);
      signal.addEventListener('abort', () => {
        if (this.#attached.has(viewer)) client.kill();
        resolve(undefined);
      });
    });
    this.takeOver(viewer, false);
    this.#attached.delete(viewer);
  }

  async #mirror(pane: string, { send, signal }: Viewer<TerminalUpdate>): Promise<void> {
    send({ opened: SIZE });
    for (let last = ''; !signal.aborted; await pause(SCREEN_POLL_MS)) {
      const text = (await this.runtime.terminal.look(pane))?.lines.join('\x1b[K\r\n');
      if (text === undefined) return;
      if (text !== last) send({ output: `\x1b[H${text}\x1b[J` });
      last = text;
    }
  }
}
