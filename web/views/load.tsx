/** The work besides conversations, and what all of it takes: the pool, usage, jobs and unattended runs. */
import type { VNode } from 'preact';
import type { PoolView } from '../../src/actors/completions/pool.js';
import type { Usage } from '../../src/actors/completions/usage.js';
import type { JobView } from '../../src/actors/unattended/jobs/scheduler.js';
import type { RunView } from '../../src/actors/unattended/runs.js';
import type { TurnTime } from '../../src/store/activity.js';
import { linkTo, type System, usePost, useRoute } from '../hooks.js';
import { Card, duration, Fault, State, Table } from '../parts.js';
import { Plot } from './plot.js';

const RUNS_SHOWN = 10;

const compact = new Intl.NumberFormat('en', { notation: 'compact' }).format;
const when = (at?: number | null): string =>
  at ? new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' }) : '';

export function LoadView({ system }: { system: System }): VNode {
  const { data: turns = [] } = useRoute<TurnTime[]>('/inspector/turns', system, /^turn\.\d+\.ended/);
  const { data: usage, error } = useRoute<Usage>(
    '/usage',
    system,
    /^(usage\.|completion\.ended|turn\.\d+\.ended)/,
  );
  const { series = [], windows = [], credit } = usage ?? {};
  return (
    <div class="cards">
      <Plot
        title="Turn latency"
        format={duration}
        bars={turns.map(({ createdAt, endedAt, status }) => ({
          at: endedAt,
          value: endedAt - createdAt,
          state: status,
        }))}
      />
      <Plot
        title="Completion latency, by minute"
        format={duration}
        bars={series.flatMap(({ at, latencyMs }) => (latencyMs === null ? [] : { at, value: latencyMs }))}
      />
      <Plot
        title="Tokens in and out, by minute"
        format={compact}
        bars={series.map(({ at, inputTokens, outputTokens }) => ({ at, value: inputTokens + outputTokens }))}
      />
      <Pool system={system} />
      <Card title="Usage windows" fault={error}>
        {credit && (
          <p>
            ${credit.remainingUsd.toFixed(2)} is left of this month's ${credit.totalUsd.toFixed(2)} credit.
          </p>
        )}
        <Table
          head={['Window', 'Used', 'Resets']}
          rows={windows.map(({ framework, name, usedPercent, resetsAt }) => [
            `${framework}, ${name}`,
            <label key="used">
              <meter max={100} high={80} optimum={0} value={usedPercent} /> {Math.round(usedPercent)}%
            </label>,
            when(resetsAt),
          ])}
        />
      </Card>
      <Runs system={system} />
      <Jobs system={system} />
    </div>
  );
}

function Pool({ system }: { system: System }): VNode {
  const { data: pool, error } = useRoute<PoolView>('/pool', system, 'tree');
  return (
    <Card title="Pool" fault={error ?? pool?.cause}>
      {pool && (
        <p>
          <State state={pool.state} /> <span class="dim">{pool.queued} queued</span>
        </p>
      )}
      <Table
        head={['Slot', 'State', 'Process']}
        rows={
          pool?.slots.map(({ state, pid }, index) => [index + 1, <State key="state" state={state} />, pid]) ??
          []
        }
      />
    </Card>
  );
}

function Runs({ system }: { system: System }): VNode {
  const { data: runs = [], error } = useRoute<RunView[]>('/runs', system, /^run\./);
  return (
    <Card title="Unattended runs" fault={error}>
      <Table
        head={['Goal', 'Status', 'Started']}
        rows={runs.slice(0, RUNS_SHOWN).map(({ topic, goal, status, startedAt }) => [
          <a key="goal" href={linkTo('topics', topic)}>
            {goal.slice(0, 80)}
          </a>,
          <State key="status" state={status} />,
          when(startedAt),
        ])}
      />
    </Card>
  );
}

function Jobs({ system }: { system: System }): VNode {
  const { data: jobs = [], error } = useRoute<JobView[]>('/jobs', system, /^(jobs?|run)\./);
  const [post, refusal] = usePost();
  return (
    <Card title="Jobs" fault={error}>
      <Table
        head={['Job', 'Schedule', 'State', 'Next', 'Last', '']}
        rows={jobs.map(({ slug, schedule, state, nextAt, last }) => [
          slug,
          <code key="schedule">{schedule}</code>,
          <State key="state" state={state} />,
          when(nextAt),
          last && [last.outcome, when(last.at)].filter(Boolean).join(', '),
          <button key="run" type="button" onClick={() => post(`/jobs/${encodeURIComponent(slug)}/run`, {})}>
            Run now
          </button>,
        ])}
      />
      <Fault text={refusal} />
    </Card>
  );
}
