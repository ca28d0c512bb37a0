/** A machine drawn from its own definition. The active states are lit, and so are the ways out of them. */
import type { ElkExtendedEdge, ElkNode } from 'elkjs/lib/elk-api.js';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Chart, ChartEdge, ChartState } from '../../src/actors/inspector/chart.js';
import { labelOf, layOut } from '../layout.js';
import { Badge, Empty, Fault, toneOf } from '../parts.js';

/** Below this, labels cannot be read, so a larger chart scrolls. */
const LEGIBLE = 0.55;
/** With more edges than this, a chart first shows its states, and its events only when asked. */
const FEW_EDGES = 20;

export function Statechart({ chart, leaves }: { chart: Chart; leaves: string[] }): VNode {
  const [layout, setLayout] = useState<ElkNode>();
  const [fault, setFault] = useState('');
  const [scale, setScale] = useState(1);
  const [isLabelled, setLabelled] = useState(chart.edges.length <= FEW_EDGES);
  const frame = useRef<HTMLDivElement>(null);
  const fitted = ({ width = 1, height = 1 }: ElkNode): number =>
    Math.min(1, (frame.current?.clientWidth ?? 0) / width, (frame.current?.clientHeight ?? 0) / (height + 1));

  useEffect(() => {
    layOut(chart, isLabelled).then(
      (placed) => {
        setLayout(placed);
        setScale(Math.max(isLabelled ? LEGIBLE * 1.5 : LEGIBLE, fitted(placed)));
      },
      (error) => setFault(`The chart could not be laid out: ${error}`),
    );
  }, [chart, isLabelled]);

  useEffect(() => {
    const box = frame.current?.getBoundingClientRect();
    const lit = frame.current?.querySelector('[aria-current]')?.getBoundingClientRect();
    if (!box || !lit) return;
    if (lit.left > box.left && lit.right < box.right && lit.top > box.top && lit.bottom < box.bottom) return;
    frame.current?.scrollBy(lit.x - box.x - (box.width - lit.width) / 2, lit.y - box.y - box.height / 2);
  }, [layout, scale, leaves.join()]);

  const isActive = (id: string): boolean =>
    leaves.some((leaf) => `${chart.root.id}.${leaf}.`.startsWith(`${id}.`));
  const { width = 0, height = 0, children = [], edges = [] } = layout ?? {};
  return (
    <figure class={`chart ${toneOf(leaves.join())}`}>
      <div ref={frame}>
        <Fault text={fault} />
        {children[0] ? (
          <svg viewBox={`0 0 ${width} ${height}`} width={width * scale} height={height * scale}>
            <title>{`Statechart of ${chart.root.id}`}</title>
            <marker
              id="arrow"
              viewBox="0 0 8 8"
              refX="8"
              refY="4"
              markerWidth="7"
              markerHeight="7"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0 8 4 0 8z" fill="context-stroke" />
            </marker>
            <Box state={chart.root} place={children[0]} isActive={isActive} />
            {edges.map((place) => {
              const edge = chart.edges[Number(place.id)];
              return edge && <Arrow key={place.id} edge={edge} place={place} isLit={isActive(edge.from)} />;
            })}
          </svg>
        ) : (
          <Empty>Drawing the chart…</Empty>
        )}
      </div>
      <figcaption>
        <p>
          {chart.edges
            .filter(({ from }) => isActive(from))
            .map((edge) => (
              <Badge key={edge.from + edge.to}>
                {labelOf(edge)} → {edge.to.split('.').at(-1)}
              </Badge>
            ))}
        </p>
        <button type="button" aria-pressed={isLabelled} onClick={() => setLabelled(!isLabelled)}>
          Events
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => setScale(scale / 1.25)}>
          −
        </button>
        <button type="button" onClick={() => layout && setScale(fitted(layout))}>
          Fit
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => setScale(scale * 1.25)}>
          +
        </button>
      </figcaption>
    </figure>
  );
}

interface BoxProps {
  state: ChartState;
  place: ElkNode;
  isInitial?: boolean;
  isActive(id: string): boolean;
}

function Box({
  state,
  place: { x = 0, y = 0, width = 0, height = 0, children = [] },
  isInitial,
  isActive,
}: BoxProps): VNode {
  const isLeaf = state.children.length === 0;
  const isLit = isActive(state.id);
  return (
    <>
      <g class={`box ${state.type} ${isLit ? 'lit' : ''}`} aria-current={(isLeaf && isLit) || undefined}>
        <rect x={x} y={y} width={width} height={height} rx={state.type === 'final' ? 17 : 7} />
        {isInitial && <circle cx={x} cy={y + 17} r={3.5} />}
        <text x={x + 9} y={y + 22}>
          {state.key}
        </text>
      </g>
      {state.children.map((child) => {
        const place = children.find(({ id }) => id === child.id);
        return (
          place && (
            <Box
              key={child.id}
              state={child}
              place={place}
              isInitial={child.key === state.initial}
              isActive={isActive}
            />
          )
        );
      })}
    </>
  );
}

function Arrow({ edge, place, isLit }: { edge: ChartEdge; place: ElkExtendedEdge; isLit: boolean }): VNode {
  const points =
    place.sections?.flatMap((it) => [it.startPoint, ...(it.bendPoints ?? []), it.endPoint]) ?? [];
  const { x = 0, y = 0, text } = place.labels?.[0] ?? {};
  return (
    <g class={`arrow ${isLit ? 'lit' : ''}`}>
      <title>
        {edge.triggers
          .map(({ event, guard }) => `${event || 'always'}${guard ? ` [${guard}]` : ''}`)
          .join('\n')}
      </title>
      <polyline points={points.map((point) => `${point.x},${point.y}`).join(' ')} marker-end="url(#arrow)" />
      <text x={x} y={y + 10}>
        {text}
      </text>
    </g>
  );
}
