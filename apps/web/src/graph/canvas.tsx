import type { Catalogue, Entry } from '@nightcrew/protocol';
import { Background, MiniMap, Panel, ReactFlow } from '@xyflow/react';
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { turnReader } from '../backlog/flow.ts';
import { useOpenItem } from '../backlog/view.ts';
import { Icon } from '../ui/icon.tsx';
import { Arrows } from './arrows.tsx';
import { nearest } from './geometry.ts';
import { badgeOf, GraphNode, type ItemNode } from './graph-node.tsx';
import type { Layout } from './layout.ts';
import { isInRingOfParents } from './model.ts';
import { useCamera, ZOOM } from './use-camera.ts';

interface CanvasProps {
  layout: Layout;
  /** The viewport starts afresh when this changes, and at no other time. */
  subject: string;
  matching: readonly Entry[];
  all: ReadonlyMap<string, Entry>;
  catalogue: Catalogue;
}

const NODE_TYPES = { item: GraphNode };
/** React Flow listens on the whole page for these, and nothing here is selected or deleted. */
const NO_KEYS = {
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
};
const DIRECTIONS: Record<string, { x: number; y: number }> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

function nodesOf(
  { layout, matching, all, catalogue }: Omit<CanvasProps, 'subject'>,
  opened: string | null,
  stop?: string,
): ItemNode[] {
  const matches = new Set(matching.map(({ key }) => key));
  const isYourTurn = turnReader(catalogue.labelNames);
  const outsiders = new Map(catalogue.outsiders.map((outsider) => [outsider.key, outsider]));
  return layout.nodes.map(({ key, x, y, width, height, isBox }) => {
    const entry = all.get(key);
    const out = layout.routes.filter(({ from }) => from === key);
    const inCycle = out.some(({ cyclic }) => cyclic) || isInRingOfParents(key, all);
    const links = Object.entries({
      'Sub-issue of': entry?.parent,
      'Blocked by': entry?.blockedBy.join(', '),
      Blocks: out.map(({ to }) => to).join(', '),
    }).flatMap(([relation, keys]) => (keys ? [`${relation} ${keys}.`] : []));
    const data = {
      entry,
      outsider: outsiders.get(key),
      badge: entry ? badgeOf(entry, isYourTurn(entry), inCycle) : null,
      links: links.join('\n'),
      isBox,
      context: !matches.has(key),
      opened: key === opened,
      tabStop: key === stop,
    };
    return { id: key, type: 'item', position: { x, y }, width, height, data };
  });
}

export function Canvas({ layout, subject, matching, all, catalogue }: CanvasProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const camera = useCamera(frame);
  const opened = useOpenItem();
  const [ready, setReady] = useState(false);
  const [focused, setFocused] = useState<string | null>(null);
  const [pointed, setPointed] = useState<string | null>(null);
  const stop = layout.nodes.find(({ key }) => key === focused) ?? layout.nodes[0];
  const nodes = useMemo(
    () => nodesOf({ layout, matching, all, catalogue }, opened, stop?.key),
    [layout, matching, all, catalogue, opened, stop],
  );
  const running = layout.nodes.filter(({ key }) => all.get(key)?.work?.running.length);
  const isClosed = (key: string): boolean =>
    all.has(key) ? all.get(key)?.state !== 'open' : catalogue.outsiders.some((one) => one.key === key && !one.open);

  const begin = useEffectEvent((_subject: string) => {
    const matches = new Set(matching.map(({ key }) => key));
    const focus = [...running, ...layout.nodes].find(({ key }) => matches.has(key));
    camera.begin(layout.nodes, focus);
  });
  useEffect(() => void (ready && begin(subject)), [ready, subject]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.metaKey || event.ctrlKey || event.altKey) return;
    const direction = DIRECTIONS[event.key];
    if (direction && stop) {
      const { key } = nearest(layout.nodes, stop, direction) ?? stop;
      frame.current?.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
    } else if (event.key === '+' || event.key === '=') camera.zoomIn();
    else if (event.key === '-') camera.zoomOut();
    else if (event.key === '0') camera.fit(layout.nodes);
    else return;
    event.preventDefault();
  }

  function onFocus(target: HTMLElement): void {
    const node = layout.nodes.find(({ key }) => key === target.dataset.key);
    if (!node) return;
    setFocused(node.key);
    setPointed(node.key);
    if (target.matches(':focus-visible')) camera.reveal(node);
  }

  return (
    <ReactFlow
      ref={frame}
      aria-label="Dependencies. Arrow keys move, plus and minus zoom, and 0 fits."
      className={ready ? undefined : 'is-waiting'}
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      disableKeyboardA11y
      panOnScroll
      minZoom={ZOOM.least}
      maxZoom={ZOOM.most}
      {...NO_KEYS}
      onInit={() => setReady(true)}
      onKeyDown={onKeyDown}
      onFocus={({ target }) => onFocus(target)}
      onBlur={() => setPointed(null)}
      onNodeMouseEnter={(_event, { id }) => setPointed(id)}
      onNodeMouseLeave={() => setPointed(null)}
    >
      <Background gap={22} />
      <Arrows routes={layout.routes} traced={pointed ?? opened} isClosed={isClosed} />
      <Panel position="bottom-left" className="graph-controls">
        <button type="button" className="subtle" aria-label="Zoom out" title="Zoom out (-)" onClick={camera.zoomOut}>
          <Icon name="minus" />
        </button>
        <button type="button" className="subtle" aria-label="Zoom in" title="Zoom in (+)" onClick={camera.zoomIn}>
          <Icon name="plus" />
        </button>
        <button type="button" className="subtle" title="Show everything (0)" onClick={() => camera.fit(layout.nodes)}>
          Fit
        </button>
        {running.length > 0 && (
          <button type="button" className="subtle graph-running" onClick={() => camera.fit(running)}>
            <Icon name="play" />
            {running.length} running
          </button>
        )}
      </Panel>
      <MiniMap<ItemNode>
        pannable
        zoomable
        ariaLabel="Minimap"
        width={innerWidth < 700 ? 96 : 176}
        height={innerWidth < 700 ? 96 : 120}
        nodeBorderRadius={12}
        nodeClassName={({ data }) => (data.badge?.tone === 'lit' ? 'is-running' : data.isBox ? 'is-box' : '')}
      />
    </ReactFlow>
  );
}
