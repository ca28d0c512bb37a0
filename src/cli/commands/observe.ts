import type { Command } from 'commander';
import type { TreeView } from '../../actors/supervision.js';
import type { Status } from '../../bridges/http/routes/system.js';
import { describeUsage } from '../../policies/usage.js';
import { call, followEvents } from '../client.js';
import { JSON_FLAG, type JsonOption, show, table } from '../output.js';
import { watchTree } from '../watch-tree.js';

export function observeCommands(program: Command): void {
  program
    .command('status')
    .description('show the daemon, its sessions and anything degraded')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption) => show(await call<Status>('/status'), options, describeStatus));

  program
    .command('tree')
    .description('show the supervision tree')
    .option('--watch', 'show it again whenever it changes')
    .option(...JSON_FLAG)
    .action(async (options: JsonOption & { watch?: boolean }) => {
      const describe = (root: TreeView): string => table(treeRows(root));
      if (options.watch) await watchTree(options, describe);
      else show(await call<TreeView>('/tree'), options, describe);
    });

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

export const describeHoldUp = (topic: string): string =>
  `${topic} waits for another session to go idle. To run more at once, raise maxSessions in config.json.`;

function describeStatus({
  status,
  pid,
  workspace,
  terminal,
  degraded,
  sessions,
  heldUp,
  approvals,
  usage,
}: Status): string {
  const rows = sessions.map(({ topic, state, framework, model, pid, node }) => [
    topic,
    state,
    framework,
    model ?? '',
    String(pid ?? ''),
    node ?? '',
  ]);
  const until = (at?: number): string => (at ? ` (resets ${new Date(at).toLocaleString()})` : '');
  return [
    `coppice is ${status}: pid ${pid}, on ${terminal}, in ${workspace}`,
    rows.length > 0
      ? table([
          ['TOPIC', 'STATE', 'FRAMEWORK', 'MODEL', 'PID', sessions.some(({ node }) => node) ? 'NODE' : ''],
          ...rows,
        ])
      : 'No session is awake.',
    describeUsage(usage.windows, usage.credit) || 'No usage has been reported yet.',
    ...degraded.map(
      ({ part, topic, cause, resetsAt }) => `Degraded, ${topic ?? part}${until(resetsAt)}: ${cause}`,
    ),
    ...heldUp.map(describeHoldUp),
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
