/**
 * The commands that choose a topic's profile or conversation. Adopting, forking and rolling back each have the CLI
 * branch a conversation, so the original is never changed, and the topic's agent then respawns on the branch.
 */
import { existsSync, statSync } from 'node:fs';
import type { BranchSource, Conversation } from '../../frameworks/conversations.js';
import { FRAMEWORK_NAMES, type FrameworkName, frameworks } from '../../frameworks/index.js';
import { messageIn } from '../../policies/prompts.js';
import { Refusal } from '../../policies/refusal.js';
import type { Placement, Session } from '../../store/sessions.js';
import type { Topic } from '../../store/topics.js';
import type { Command, Invocation } from '../commands/command.js';
import { changeTopic } from '../commands/route.js';
import { ledgerOf } from '../completions/usage.js';
import { topicName } from '../inbox.js';
import type { Runtime } from '../runtime.js';
import { frameworkOf, wantedPlacement } from '../session/placement.js';
import { DEFAULT_PROFILE, profileNames, settingsOf } from '../session/profiles.js';
import { endTurn } from '../turns.js';

const MAX_ROLLBACK = 20;

/** No launch has this stamp, so a pane that is recorded with it is replaced. */
const OUTDATED = 'outdated';

export function requireOneMachine({ node }: Runtime): void {
  if (node)
    throw new Refusal('unsupported', 'This is unsupported in a cluster, where a topic can change machines.');
}

function requireIdle(runtime: Runtime, { id }: Topic): void {
  requireOneMachine(runtime);
  if (runtime.store.messages.countOpen(id) > 0)
    throw new Refusal('busy', 'This topic has work in hand. Wait for it, or /interrupt it.', 409);
}

function conversationOf(runtime: Runtime, topic: Topic): Session & Conversation {
  requireIdle(runtime, topic);
  const session = runtime.store.sessions.get(topic.id);
  if (session?.conversation && session.transcript && existsSync(session.transcript))
    return session as Session & Conversation;
  throw new Refusal('no_conversation', 'This topic has no conversation yet.', 409);
}

const lastSeq = ({ store }: Runtime, { id }: Topic): number =>
  store.messages.recentTurns(id, 0, 1)[0]?.seq ?? 0;

/** Refuses if the topic has moved on meanwhile, by a turn or another command: the branch would undo that. */
async function branch(
  runtime: Runtime,
  topic: Topic,
  framework: FrameworkName,
  from: BranchSource,
  beforeTurn?: string,
): Promise<Conversation | null | undefined> {
  const position = (): string =>
    `${runtime.store.sessions.get(topic.id)?.conversation ?? null} ${lastSeq(runtime, topic)}`;
  const before = position();
  const cli = runtime.installations.locate(framework);
  const branched = await frameworks[framework].conversations.branch(cli, from, beforeTurn);
  if (position() !== before)
    throw new Refusal('busy', 'This topic changed meanwhile, so nothing was done. Send it again.', 409);
  return branched;
}

/** Records the branch as the topic's conversation. `origin` is where the original ran. */
function seat(runtime: Runtime, topic: Topic, origin: Placement, branched: Conversation | null): void {
  const { store } = runtime;
  const { framework, workspace, localProvider } = origin;
  requireIdle(runtime, topic);
  store.sessions.save({
    ...{ topicId: topic.id, model: null, pane: null, panePid: null, agentPid: null, history: null },
    ...wantedPlacement(runtime, topic.id),
    ...store.sessions.get(topic.id),
    ...(branched ?? { conversation: null, transcript: null }),
    framework,
    workspace,
    localProvider,
    stamp: OUTDATED,
    knownThrough: lastSeq(runtime, topic),
  });
  // The tokens in a branch's past were spent by its original.
  if (branched) ledgerOf(runtime).recordOffset(branched.transcript, statSync(branched.transcript).size);
}

/** Commits a change together with its command's reply, so that a restart cannot make it twice. */
function commit(
  runtime: Runtime,
  topic: Topic,
  { message }: Invocation,
  reply: string,
  change: () => void,
): string {
  runtime.store.transaction(() => {
    change();
    endTurn(runtime, message.id, { status: 'answered', reply });
  });
  runtime.bus.publish(`topic.${topic.id}.changed`, { topic: topic.name });
  return reply;
}

const adopt: Command = {
  argument: '[<id>]',
  summary: "List the workspace's conversations, or carry one on in this topic",
  isPrivate: true,
  async run(runtime, topic, id, invocation) {
    requireOneMachine(runtime);
    const placement = wantedPlacement(runtime, topic.id);
    const { framework, workspace } = placement;
    const { title, conversations } = frameworks[framework];
    const listed = await conversations.list(runtime.installations.locate(framework), workspace);
    if (id === '') {
      const lines = listed.map(({ conversation, updatedAt, opening }) => {
        const words = messageIn(opening).replace(/\s+/g, ' ').slice(0, 60).toWellFormed();
        return `${conversation} ${new Date(updatedAt).toISOString().slice(0, 16)}Z ${words}`;
      });
      return lines.join('\n') || `${title} has no conversation in ${workspace}.`;
    }
    requireIdle(runtime, topic);
    const chosen = listed.find(({ conversation }) => conversation === id);
    const branched = chosen && (await branch(runtime, topic, framework, { ...chosen, ...placement }));
    if (!branched)
      throw new Refusal(
        'not_found',
        `${title} has no recent conversation of that id in ${workspace}. /adopt lists them.`,
      );
    return commit(runtime, topic, invocation, 'This topic now carries that conversation on.', () => {
      runtime.store.topics.forgetThrough(topic.id, lastSeq(runtime, topic));
      seat(runtime, topic, placement, branched);
    });
  },
};

const fork: Command = {
  argument: '<new topic>',
  summary: 'Carry this conversation on in a new topic as well',
  async run(runtime, topic, name, invocation) {
    const { topics } = runtime.store;
    const requireNew = (): void => {
      if (!topicName.safeParse(name).success || topics.named(name))
        throw new Refusal('bad_topic', 'Name a topic that does not exist yet, in 1 to 200 characters.');
    };
    requireNew();
    const session = conversationOf(runtime, topic);
    const { framework, askedModel: model, workspace } = session;
    const branched = (await branch(runtime, topic, framework, session)) ?? null;
    return commit(runtime, topic, invocation, `The topic ${name} now goes on from here.`, () => {
      requireNew();
      const twin = topics.ensure(name);
      const { permissions, profile } = topic;
      topics.update(twin.id, { framework, model, workspace, permissions, profile });
      seat(runtime, twin, session, branched);
    });
  },
};

const rollback: Command = {
  argument: '[<turns>]',
  summary: 'Make the agent forget the last turn, or the last few. Files stay as they are',
  async run(runtime, topic, argument, invocation) {
    const { messages } = runtime.store;
    const session = conversationOf(runtime, topic);
    const turns = messages.recentTurns(
      topic.id,
      Math.max(topic.memoryAfter, topic.summaryThrough),
      MAX_ROLLBACK,
    );
    const count = Number(argument || 1);
    const first = Number.isInteger(count) && count > 0 ? turns.at(-count) : undefined;
    if (!first)
      throw new Refusal('bad_count', `Give a number of turns. This topic can take back ${turns.length}.`);

    // Only the last of the CLI's turns is on record for such a message.
    if (first.sends > 1)
      throw new Refusal('unsupported', 'That turn ran in several parts, so a rollback cannot begin at it.');

    const branched = first.turn
      ? await branch(runtime, topic, session.framework, session, first.turn)
      : undefined;
    if (branched === undefined)
      throw new Refusal(
        'unsupported',
        "That turn is not in the agent's own conversation, so it cannot be taken back.",
      );
    const reply = `The last ${count === 1 ? 'turn is' : `${count} turns are`} forgotten. Files stay as they are.`;
    return commit(runtime, topic, invocation, reply, () => {
      messages.undoFrom(topic.id, first.seq);
      seat(runtime, topic, session, branched);
    });
  },
};

const profile: Command = {
  argument: '[<name>]',
  summary: "List the launch profiles, or change this topic's",
  run(runtime, topic, name) {
    const names = profileNames(runtime);
    const current = topic.profile ?? DEFAULT_PROFILE;
    if (name === '') return names.map((it) => (it === current ? `${it} (in use)` : it)).join('\n');
    if (!names.includes(name))
      throw new Refusal(
        'unknown_profile',
        `There is no profile ${JSON.stringify(name)}. The config has: ${names.join(', ')}.`,
      );

    const framework = frameworkOf(runtime, topic.name);
    const served = FRAMEWORK_NAMES.filter(
      (it) => Object.keys(settingsOf(runtime.config, name, it)).length > 0,
    );
    if (name !== DEFAULT_PROFILE && served.length > 0 && !served.includes(framework))
      throw new Refusal(
        'unsupported',
        `The profile ${name} is unsupported on ${framework}. Send "/route ${served[0]}" first.`,
      );
    changeTopic(runtime, topic, { profile: name === DEFAULT_PROFILE ? null : name });
    return `This topic now uses the profile ${name}.`;
  },
};

export const capabilityCommands: Record<string, Command> = { profile, adopt, fork, rollback };
