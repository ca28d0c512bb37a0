import { FRAMEWORK_NAMES, frameworkName } from '../../frameworks/index.js';
import { Refusal } from '../../policies/refusal.js';
import { frameworkOf } from '../session/placement.js';
import type { Command } from './command.js';

export const route: Command = {
  argument: `[status|${FRAMEWORK_NAMES.join('|')}]`,
  summary: "Show or change this topic's framework",
  run(runtime, topic, argument) {
    const current = frameworkOf(runtime, topic.name);
    const word = argument.toLowerCase();
    if (word === '' || word === 'status') return `This topic uses ${current}.`;

    const framework = frameworkName.safeParse(word).data;
    if (!framework) {
      const choices = FRAMEWORK_NAMES.join(' or ');
      throw new Refusal(
        'unknown_framework',
        `There is no framework ${JSON.stringify(argument)}. Use ${choices}.`,
      );
    }
    runtime.store.topics.update(topic.id, { framework, ...(framework !== current && { model: null }) });
    if (framework === current) return `This topic already uses ${current}.`;
    runtime.bus.publish(`topic.${topic.id}.changed`, { topic: topic.name });
    return `This topic now uses ${framework}. The conversation carries on there.`;
  },
};
