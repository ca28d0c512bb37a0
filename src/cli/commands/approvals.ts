import type { Command } from 'commander';
import type { ApprovalView } from '../../actors/approvals.js';
import { revealed } from '../../policies/revealed.js';
import { call } from '../client.js';
import { JSON_FLAG, type JsonOption, show } from '../output.js';

export function describeApproval(approval: ApprovalView): string {
  const { id, topic, tool, reason, summary, questions, offersSession } = approval;
  const answers = questions?.map(() => ' "<answer>"').join('') ?? '';
  return [
    `${topic}, ${tool}: ${reason}`,
    revealed(summary).replace(/^/gm, '    '),
    `  coppice allow ${id}${answers}${offersSession ? ' [--session]' : ''}   or   coppice deny ${id}`,
  ].join('\n');
}

export function approvalCommands(program: Command): void {
  program
    .command('approvals')
    .description('list the tool calls, questions and plans that wait for a person')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => {
      const waiting = await call<ApprovalView[]>('/approvals');
      show(waiting, options, () => waiting.map(describeApproval).join('\n\n') || 'Nothing is waiting.');
    });

  program
    .command('allow')
    .description('allow a waiting request, or answer a question')
    .argument('<id>', 'as `coppice approvals` shows it')
    .argument('[answers...]', 'one for each part of a question')
    .option('--session', 'also allow the same command or tool for the rest of the conversation')
    .option(...JSON_FLAG)
    .action((id: string, answers: string[], options: JsonOption & { session?: true }) =>
      answer(
        id,
        {
          decision: 'allow',
          answers: answers.length > 0 ? answers : undefined,
          scope: options.session && 'session',
        },
        options,
      ),
    );

  program
    .command('deny')
    .description('deny a waiting request')
    .argument('<id>', 'as `coppice approvals` shows it')
    .option(...JSON_FLAG)
    .action((id: string, options: JsonOption) => answer(id, { decision: 'deny' }, options));
}

async function answer(id: string, body: object, options: JsonOption): Promise<void> {
  const closed = await call<ApprovalView>(`/approvals/${encodeURIComponent(id)}`, { body });
  show(closed, options, ({ topic, tool, status }) => `${tool} in ${topic}: ${status}.`);
}
