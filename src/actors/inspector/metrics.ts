/** The daemon's figures in Prometheus's text format. Counters start with the daemon; gauges are read when asked. */
import type { Runtime } from '../runtime.js';
import { nodesOf, type TreeView } from '../supervision.js';

const BUCKETS_SECONDS = [0.1, 0.5, 1, 5, 15, 60, 300, 1800, Number.POSITIVE_INFINITY];

/** By the value of the metric's one label. No label holds a topic's name, so their number is bounded. */
type Counts = Record<string, number>;

export function watchMetrics({ bus, sessions, health, store }: Runtime): (tree: TreeView) => string {
  const ended: Counts = { answered: 0, interrupted: 0, failed: 0 };
  const exits: Counts = { normal: 0, shutdown: 0, killed: 0, crashed: 0 };
  const buckets = BUCKETS_SECONDS.map((limit) => ({ limit, count: 0 }));
  let totalSeconds = 0;

  bus.subscribe('turn.*.ended', ({ status, origin, createdAt, endedAt }) => {
    if (origin === 'coppice') return;
    const seconds = (Number(endedAt) - createdAt) / 1000;
    add(ended, status);
    totalSeconds += seconds;
    for (const bucket of buckets) if (seconds <= bucket.limit) bucket.count++;
  });
  bus.subscribe('supervisor.child.exited', ({ reason = '' }) => add(exits, reason.replace(/:.*/s, '')));

  return (tree) => {
    const nodes = nodesOf(tree);
    const slots = nodes.filter(({ id }) => /^slot\b/.test(id));
    const { user, system } = process.cpuUsage();
    const bound = (limit: number): string => (Number.isFinite(limit) ? String(limit) : '+Inf');
    return [
      metric('coppice_messages_total', 'counter', 'Messages that have ended.', by('status', ended)),
      metric('coppice_message_duration_seconds', 'histogram', 'From acceptance to the end.', [
        ...buckets.map(({ limit, count }) => `_bucket{le="${bound(limit)}"} ${count}`),
        `_sum ${totalSeconds}`,
        `_count ${buckets.at(-1)?.count}`,
      ]),
      metric('coppice_child_exits_total', 'counter', 'Exits of supervised children.', by('reason', exits)),
      metric('coppice_sessions', 'gauge', 'Sessions that are awake.', by('state', states(sessions.all()))),
      metric('coppice_pool_slots', 'gauge', 'Slots of the pool.', by('state', states(slots))),
      metric('coppice_actors', 'gauge', 'Supervisors and workers.', nodes.length),
      metric('coppice_degraded_parts', 'gauge', 'Parts that are degraded.', health.degradations().length),
      metric('coppice_open_approvals', 'gauge', 'Requests that wait.', store.approvals.open().length),
      metric('process_resident_memory_bytes', 'gauge', "The daemon's memory.", process.memoryUsage.rss()),
      metric('process_cpu_seconds_total', 'counter', "The daemon's processor time.", (user + system) / 1e6),
      metric('process_start_time_seconds', 'gauge', 'When it started.', performance.timeOrigin / 1000),
    ].join('');
  };
}

function add(counts: Counts, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}

function states(items: { state: string }[]): Counts {
  const counts: Counts = {};
  for (const { state } of items) add(counts, state);
  return counts;
}

const by = (label: string, counts: Counts): string[] =>
  Object.entries(counts).map(([value, count]) => `{${label}=${JSON.stringify(value)}} ${count}`);

/** Each sample is what follows the metric's name on its line. */
function metric(name: string, type: string, help: string, samples: number | string[]): string {
  const lines = (typeof samples === 'number' ? [` ${samples}`] : samples).map((rest) => `${name}${rest}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}
