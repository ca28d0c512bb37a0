// Writes specs/diagrams.md from every machine that src/machines exports, as built. With --check, fails if it is stale.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { StateMachine } from 'xstate';
import { chartOf } from '../dist/actors/inspector/chart.js';

const output = process.argv.slice(2).find((word) => word !== '--check') ?? 'specs/diagrams.md';

// The prefix keeps a state such as `end` from being read as a keyword.
const idOf = (id) => `_${id.replace(/\W/g, '_')}`;
const quoted = (text) => text.replace(/["<>]/g, (sign) => `#${sign.charCodeAt(0)};`);

// Mermaid cannot draw an arrow from a box to what is inside it, so such an arrow starts at a node of its own.
const leadsInward = ({ from, to }) => to.startsWith(`${from}.`);

function inside({ id, initial, children }, edges) {
  return [
    ...children.flatMap((child) => stateLines(child, edges)),
    ...(initial ? [`${idOf(id)}__start((" ")) --> ${idOf(`${id}.${initial}`)}`] : []),
    ...(edges.some((edge) => edge.from === id && leadsInward(edge))
      ? [`${idOf(id)}__any{{"any state"}}`]
      : []),
  ];
}

function stateLines(state, edges) {
  const { id, key, type, children } = state;
  const label = `"${quoted(key)}${type === 'parallel' ? ', in parallel' : ''}"`;
  if (children.length === 0) return idOf(id) + (type === 'final' ? `(((${label})))` : `(${label})`);
  return [`subgraph ${idOf(id)} [${label}]`, ...inside(state, edges).map((line) => `  ${line}`), 'end'];
}

function edgeLine(edge) {
  const names = edge.triggers.map(({ event, guard }) =>
    quoted(`${event}${guard ? ` [${guard}]` : ''}`.trim()),
  );
  const label = [...new Set(names)].filter(Boolean).join('<br>');
  return `${idOf(edge.from)}${leadsInward(edge) ? '__any' : ''} -->${label && `|"${label}"|`} ${idOf(edge.to)}`;
}

// Mermaid's state diagrams cannot join states in different compound states, so these are flowcharts.
function section(file, machine) {
  const { root, edges } = chartOf(machine);
  const lines = [...inside(root, edges), ...edges.map(edgeLine)].map((line) => `  ${line}\n`);
  const source = `src/machines/${file}`;
  return `## ${machine.id}\n\n[${source}](../${source})\n\n\`\`\`mermaid\nflowchart TD\n${lines.join('')}\`\`\`\n`;
}

const sections = [];
for (const file of readdirSync('src/machines', { recursive: true }).sort()) {
  if (!file.endsWith('.ts') || !readFileSync(`src/machines/${file}`, 'utf8').includes('createMachine('))
    continue;
  const exported = Object.values(await import(`../dist/machines/${file.replace(/ts$/, 'js')}`));
  const machines = exported.filter((value) => value instanceof StateMachine);
  if (machines.length === 0) throw new Error(`src/machines/${file} must export its machine, to be drawn.`);
  sections.push(...machines.map((machine) => section(file, machine)));
}

const text = `# Diagrams

Generated from the machines by \`node scripts/diagrams.js\`. Guards are in brackets, and \`[…]\` is one with no name.
An arrow from a box leaves any state inside it. Events that change no state are not drawn.

${sections.join('\n')}`;

if (!process.argv.includes('--check')) writeFileSync(output, text);
else if (!existsSync(output) || readFileSync(output, 'utf8') !== text) {
  console.error(`${output} does not match the machines. Run: npm run build && node scripts/diagrams.js`);
  process.exitCode = 1;
}
