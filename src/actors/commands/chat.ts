/** The commands that stand in for a desk: choosing a model or a workspace, seeing the screen, signing in. */
import { TIERS } from '../../frameworks/framework.js';
import { Refusal } from '../../policies/refusal.js';
import { login } from '../login.js';
import { frameworkOf, runsLocally } from '../session/placement.js';
import type { Command } from './command.js';
import { changeTopic } from './route.js';

const model: Command = {
  argument: `[${TIERS.join('|')}|default|<id>]`,
  summary: "Show or change this topic's model",
  run(runtime, topic, argument) {
    const framework = frameworkOf(runtime, topic.name);
    const name = (chosen: string | null): string => chosen ?? `the default model of ${framework}`;
    if (argument === '') {
      const running = runtime.sessions.of(topic.id)?.model;
      const choice = topic.autoRoute ? 'a model chosen for each task' : name(topic.model);
      return `This topic uses ${choice}.${running ? ` Its session runs ${running}.` : ''}`;
    }
    const chosen = argument.toLowerCase() === 'default' ? null : argument;
    if (chosen && runsLocally(runtime, topic.id))
      throw new Refusal(
        'unsupported',
        'This topic runs a local model, which its profile names. See /profile.',
      );
    if (chosen) runtime.installations.checkModel(framework, chosen);
    changeTopic(runtime, topic, { model: chosen, autoRoute: 0 });
    return `This topic now uses ${name(chosen)}${topic.autoRoute ? ', for every task' : ''}.`;
  },
};

const workspace: Command = {
  argument: '[<name>]',
  summary: 'List the configured workspaces, or move this topic to one',
  run(runtime, topic, argument) {
    const { config } = runtime;
    const folders = new Map(Object.entries({ default: config.workspace, ...config.workspaces }));
    const current = topic.workspace ?? config.workspace;
    if (argument === '')
      return [...folders]
        .map(([name, path]) => `${name}: ${path}${path === current ? ' (in use)' : ''}`)
        .join('\n');

    const path = folders.get(argument);
    if (!path) {
      const choices = [...folders.keys()].join(', ');
      throw new Refusal(
        'unknown_workspace',
        `There is no workspace ${JSON.stringify(argument)}. The config has: ${choices}.`,
      );
    }
    if (path === current) return `This topic already works in ${path}.`;
    // Commands go ahead of the queue, so a task that was meant for this folder would run in the other.
    if (runtime.store.messages.countOpen(topic.id) > 0)
      throw new Refusal(
        'topic_busy',
        `This topic still has work for ${current}. Wait for it, or end each message with /interrupt.`,
        409,
      );
    changeTopic(runtime, topic, { workspace: path === config.workspace ? null : path });
    return `This topic now works in ${path}. The conversation carries on there.`;
  },
};

const screen: Command = {
  summary: "Show the agent's terminal",
  isPrivate: true,
  async run({ store, terminal, sessions, node }, topic) {
    const host = sessions.of(topic.id)?.node ?? node;
    if (host !== node) return `Its session runs on the worker ${host}. Run \`coppice attach\` there.`;
    const pane = store.sessions.get(topic.id)?.pane;
    const seen = pane && (await terminal.look(pane));
    if (!seen) return 'No session is running.';
    const text = seen.lines
      .join('\n')
      .replace(/\n{3,}/g, '\n\n')
      .trimEnd();
    // Longer than any run of backticks on the screen, so that none of it is read as Markdown.
    const ticks = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
    return `${ticks}\n${text}\n${ticks}`;
  },
};

export const chatCommands: Record<string, Command> = { model, workspace, screen, login };
