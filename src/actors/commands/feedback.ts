import { Refusal } from '../../policies/refusal.js';
import { MAX_DESCRIPTION, MAX_TITLE } from '../feedback/index.js';
import type { Command } from './command.js';

export const feedback: Command = {
  argument: '[feature:] <what is wrong or wanted>',
  summary: 'Report a fault or a wish',
  async run({ bus }, _topic, argument, { message }) {
    if (argument === '' || argument.length > MAX_DESCRIPTION)
      throw new Refusal(
        'bad_feedback',
        `Say what is wrong after /feedback, in up to ${MAX_DESCRIPTION} characters.`,
      );
    const { cluster } = await bus.request(
      'feedback.report',
      {
        feedbackId: message.id,
        type: /^feature:/i.test(argument) ? 'feature' : 'bug',
        title: argument.slice(0, MAX_TITLE).toWellFormed(),
        description: argument.length > MAX_TITLE ? argument : '',
      },
      { timeout: 30_000 },
    );
    return `Recorded as report ${cluster.reportCount} of ${cluster.clusterId}, whose status is ${cluster.status}.`;
  },
};
