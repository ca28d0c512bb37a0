/** The supervision tree beside the selected child. Only the rows in sight are drawn, however large the tree. */
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TreeView as Node } from '../../src/actors/supervision.js';
import { linkTo, type System, useWindow } from '../hooks.js';
import { counted, Empty, toneOf } from '../parts.js';
import { Child } from './child.js';

/** As in the style sheet. */
const ROW_HEIGHT = 26;

export interface Row {
  node: Node;
  parent: Row | undefined;
  depth: number;
  topic: string | undefined;
  /** It is degraded, or something below it is. */
  isAiling: boolean;
}

export const nameOf = ({ id }: Node): string => id.replace(/%2F|%25/g, decodeURIComponent);

function rowsOf({ tree, degraded }: System): Row[] {
  const rows: Row[] = [];
  const visit = (node: Node, parent?: Row): Row => {
    const topic = node.id.startsWith('topic:') ? nameOf(node).slice('topic:'.length) : parent?.topic;
    const isNamed = degraded.some((it) => it.topic === topic && it.part.split('.')[0] === node.id);
    const row = {
      node,
      parent,
      topic,
      depth: parent ? parent.depth + 1 : 0,
      isAiling: isNamed || toneOf(node.state) === 'bad',
    };
    rows.push(row);
    for (const child of node.children) if (visit(child, row).isAiling) row.isAiling = true;
    return row;
  };
  visit(tree);
  return rows;
}

/** Such a branch is folded until something goes wrong in it, or the person says otherwise. */
function isRoutine({ node: { id, children }, topic, isAiling }: Row): boolean {
  if (isAiling || children.length === 0 || children.some(({ restarts }) => restarts > 0)) return false;
  return id === 'core' || topic !== undefined || children.every(({ state }) => toneOf(state) === 'off');
}

export function TreeView({ system, item }: { system: System; item: string }): VNode {
  const rows = useMemo(() => rowsOf(system), [system.tree, system.degraded]);
  const path = item || (rows.find(({ node }) => node.id === 'session')?.node.path ?? system.tree.path);
  // Once shown, a child stays selected: another must not take its place under the Kill button.
  if (!item) location.replace(linkTo('tree', path));
  const selected = rows.find(({ node }) => node.path === path);
  return (
    <div class="split">
      <Outline rows={rows} path={path} sessions={system.sessions.length} />
      {selected ? (
        <Child key={path} row={selected} system={system} />
      ) : (
        <Empty>Nothing runs at {path} now.</Empty>
      )}
    </div>
  );
}

function Outline({ rows, path, sessions }: { rows: Row[]; path: string; sessions: number }): VNode {
  const [folds, setFolds] = useState<Record<string, boolean>>({});
  const isFolded = (row: Row): boolean =>
    folds[row.node.path] ?? (isRoutine(row) && !path.startsWith(`${row.node.path}/`));
  const [filter, setFilter] = useState('');
  const [top, setTop] = useState(0);
  const height = useWindow('resize', () => innerHeight);
  const list = useRef<HTMLDivElement>(null);

  const shown = useMemo(() => {
    const wanted = filter.toLowerCase();
    const matches = ({ node }: Row): boolean => `${node.path} ${node.state}`.toLowerCase().includes(wanted);
    const isOpen = ({ parent }: Row): boolean => !parent || (!isFolded(parent) && isOpen(parent));
    if (!wanted) return rows.filter(isOpen);
    const kept = new Set<Row>();
    for (const match of rows.filter(matches))
      for (let row: Row | undefined = match; row; row = row.parent) kept.add(row);
    return rows.filter((row) => kept.has(row));
  }, [rows, folds, filter, path]);
  const index = shown.findIndex(({ node }) => node.path === path);

  const select = (row?: Row): void => row && location.replace(linkTo('tree', row.node.path));
  const fold = (at: string, wanted: boolean): void => setFolds({ ...folds, [at]: wanted });
  const keys: Record<string, () => void> = {
    ArrowDown: () => select(shown[index + 1]),
    ArrowUp: () => select(shown[index - 1]),
    Home: () => select(shown[0]),
    End: () => select(shown.at(-1)),
    ArrowRight: () => (shown[index] && isFolded(shown[index]) ? fold(path, false) : select(shown[index + 1])),
    ArrowLeft: () =>
      shown[index + 1]?.parent === shown[index] ? fold(path, true) : select(shown[index]?.parent),
  };

  useEffect(() => {
    const box = list.current as HTMLElement;
    const y = index * ROW_HEIGHT;
    box.scrollTop = Math.min(y, Math.max(box.scrollTop, y + ROW_HEIGHT - box.clientHeight));
  }, [path]);
  useLayoutEffect(() => setTop(list.current?.scrollTop ?? 0), [shown.length]);

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - 5);
  const restarts = rows.reduce((sum, { node }) => sum + node.restarts, 0);
  return (
    <aside>
      <input
        type="search"
        aria-label="Filter the tree"
        placeholder="Filter by name or state"
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
      />
      <div
        ref={list}
        class="outline"
        role="tree"
        tabIndex={0}
        aria-label="Supervision tree"
        aria-activedescendant={`row-${index}`}
        onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
        onKeyDown={(event) => {
          if (keys[event.key]) event.preventDefault();
          keys[event.key]?.();
        }}
      >
        <div style={{ height: `${shown.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {shown.slice(first, first + height / ROW_HEIGHT + 10).map((row, offset) => {
            const { node, depth, isAiling } = row;
            // A folded topic speaks for its session.
            const { state } = (row.topic && isFolded(row) && node.children[0]) || node;
            const tone = isAiling ? 'bad' : toneOf(state);
            return (
              // biome-ignore lint/a11y: the tree has the focus, and takes the keys for its rows
              <div
                // A new key plays the flash that shows a restart.
                key={`${node.path} ${node.restarts}`}
                id={`row-${first + offset}`}
                class={`${node.type} ${tone} ${node.restarts > 0 ? 'restarted' : ''}`}
                role="treeitem"
                aria-level={depth + 1}
                aria-selected={node.path === path}
                aria-expanded={node.children.length > 0 ? !isFolded(row) : undefined}
                title={node.lastExit && `Last exit: ${node.lastExit}`}
                style={{ '--depth': depth }}
                onClick={({ target }) =>
                  (target as Element).matches('.supervisor > i')
                    ? fold(node.path, !isFolded(row))
                    : select(row)
                }
              >
                <i />
                <span class="name">{nameOf(node)}</span>
                {node.restarts > 0 && <span class="restarts">↻{node.restarts}</span>}
                <span class="note">{state === 'running' ? node.strategy : state}</span>
              </div>
            );
          })}
        </div>
      </div>
      <footer>
        {counted(rows.length, 'actor')} · {counted(sessions, 'session')} · {counted(restarts, 'restart')}
      </footer>
    </aside>
  );
}
