/** Places a chart's states and edges with ELK, in a worker that loads when the first chart is shown. */
import Elk, { type ELK, type ElkNode } from 'elkjs/lib/elk-api.js';
import type { Chart, ChartEdge, ChartState } from '../src/actors/inspector/chart.js';

/** The chart's type is monospaced, so a text's width is known without drawing it. */
const STATE_LETTER = 9.7;
const LABEL_LETTER = 7.3;

const STYLE = {
  'elk.spacing.nodeNode': '14',
  'elk.spacing.edgeNode': '8',
  'elk.spacing.edgeEdge': '6',
  'elk.spacing.edgeLabel': '4',
  'elk.layered.spacing.nodeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '5',
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
};

let elk: ELK | undefined;
const layouts = new Map<string, Promise<ElkNode>>();

/** One trigger stands for the rest, which the edge's tooltip lists. */
export function labelOf({ triggers }: ChartEdge): string {
  const names = new Set(triggers.map(({ event, guard }) => event || (guard && `[${guard}]`)).filter(Boolean));
  return `${[...names][0] ?? ''}${names.size > 1 ? ` +${names.size - 1}` : ''}`;
}

const nodeOf = ({ id, key, children }: ChartState): ElkNode => ({
  id,
  width: key.length * STATE_LETTER + 18,
  height: 34,
  children: children.map(nodeOf),
  layoutOptions: { ...STYLE, 'elk.padding': '[top=32,left=14,bottom=10,right=12]' },
});

/** Labels are wide, so a chart that has them runs downwards. Every coordinate is from the chart's own corner. */
export function layOut(chart: Chart, isLabelled: boolean): Promise<ElkNode> {
  elk ??= new Elk({ workerFactory: () => new Worker('/assets/layout-worker.js', { type: 'module' }) });
  const graph: ElkNode = {
    id: '',
    children: [nodeOf(chart.root)],
    edges: chart.edges.map((edge, index) => {
      const text = isLabelled && labelOf(edge);
      const labels = text ? [{ text, width: text.length * LABEL_LETTER, height: 13 }] : [];
      return { id: String(index), sources: [edge.from], targets: [edge.to], labels };
    }),
    layoutOptions: {
      ...STYLE,
      'elk.algorithm': 'layered',
      'elk.direction': isLabelled ? 'DOWN' : 'RIGHT',
      'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
    },
  };
  const key = JSON.stringify(graph);
  const layout = layouts.get(key) ?? elk.layout(graph);
  layouts.set(key, layout);
  return layout;
}
