import { FRAMEWORK_NAMES, frameworkName } from '../../frameworks/index.js';
import { Refusal } from '../../policies/refusal.js';
import type { Topic } from '../../store/topics.js';
import { OWNER } from '../routing/adviser.js';
import { resetChoices } from '../routing/held-tasks.js';
import type { Runtime } from '../runtime.js';
import { frameworkOf } from '../session/placement.js';
import type { Command } from './command.js';

export function changeTopic(
  { store, bus }: Runtime,
  topic: Topic,
  changes: Partial<Omit<Topic, 'id' | 'name'>>,
): void {
  store.topics.update(topic.id, changes);
  bus.publish(`topic.${topic.id}.changed`, { topic: topic.name });
}

export const route: Command = {
  argument: `[status|auto|reset|${FRAMEWORK_NAMES.join('|')}]`,
  summary: "Show or change this topic's framework, or have one suggested for each task",
  run(runtime, topic, argument, { message }) {
    const current = frameworkOf(runtime, topic.name);
    const word = argument.toLowerCase();
    if (word === '' || word === 'status')
      return topic.autoRoute
        ? `This topic routes each task by its kind, by default to ${current}.`
        : `This topic uses ${current}.`;
    if (word === 'reset') return resetChoices(runtime, topic, message.user ?? OWNER);
    if (word === 'auto') {
      changeTopic(runtime, topic, { autoRoute: 1 });
      return `Each task now gets a suggested framework and model, and I ask about each new kind. "/route ${current}" ends that.`;
    }

    const framework = frameworkName.safeParse(word).data;
    if (!framework) {
      const choices = FRAMEWORK_NAMES.join(' or ');
      throw new Refusal(
        'unknown_framework',
        `There is no framework ${JSON.stringify(argument)}. Use ${choices}.`,
      );
    }
    changeTopic(runtime, topic, { framework, autoRoute: 0, ...(framework !== current && { model: null }) });
    if (framework === current && !topic.autoRoute) return `This topic already uses ${current}.`;
    return `This topic now uses ${framework}. The conversation carries on there.`;
  },
};
