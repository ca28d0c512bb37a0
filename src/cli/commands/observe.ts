import type { Command } from 'commander';
import type { TreeView } from '../../actors/supervision.js';
import type { Status } from '../../bridges/http/routes/system.js';
import { describeUsage } from '../../policies/usage.js';
import { call, followEvents } from '../client.js';
import { JSON_FLAG, type JsonOption, show, table } from '../output.js';

export function observeCommands(program: Command): void {
  program
    .command('status')
    .description('show the daemon, its sessions and anything degraded')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => show(await call<Status>('/status'), options, describeStatus));

  program
    .command('tree')
    .description('show the supervision tree')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) =>
      show(await call<TreeView>('/tree'), options, (root) => table(treeRows(root))),
    );

  program
    .command('events')
    .description('follow events on the bus')
    .argument('[subject]', 'a pattern, such as "session.>"', '>')
    .option(...JSON_FLAG)
    .action(async (pattern: string, options: JsonOption) => {
      for await (const event of followEvents(pattern)) {
        show(event, options, ({ at, subject, payload }) => `${at} ${subject} ${JSON.stringify(payload)}`);
      }
    });
}

function describeStatus({
  status,
  pid,
  workspace,
  terminal,
  degraded,
  sessions,
  approvals,
  usage,
}: Status): string {
  const rows = sessions.map(({ topic, state, framework, model, pid }) => [
    topic,
    state,
    framework,
    model ?? '',
    String(pid ?? ''),
  ]);
  const until = (at?: number): string => (at ? ` (resets ${new Date(at).toLocaleString()})` : '');
  return [
    `coppice is ${status}: pid ${pid}, on ${terminal}, in ${workspace}`,
    rows.length > 0
      ? table([['TOPIC', 'STATE', 'FRAMEWORK', 'MODEL', 'PID'], ...rows])
      : 'No session is awake.',
    describeUsage(usage.windows, usage.credit) || 'No usage has been reported yet.',
    ...degraded.map(
      ({ part, topic, cause, resetsAt }) => `Degraded, ${topic ?? part}${until(resetsAt)}: ${cause}`,
    ),
    ...(approvals > 0 ? [`${approvals} waiting for you: see \`coppice approvals\`.`] : []),
  ].join('\n\n');
}

function treeRows(node: TreeView, branch = '', indent = ''): string[][] {
  const restarts = node.restarts > 0 ? `restarted ${node.restarts}×, last ${node.lastExit}` : '';
  return [
    [branch + node.id, node.strategy ?? node.state, restarts],
    ...node.children.flatMap((child, index) =>
      index === node.children.length - 1
        ? treeRows(child, `${indent}└─ `, `${indent}   `)
        : treeRows(child, `${indent}├─ `, `${indent}│  `),
    ),
  ];
}
