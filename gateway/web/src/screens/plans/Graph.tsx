import { replaceEqualDeep } from "@tanstack/react-query";
import { Handle, Position, ReactFlow, useReactFlow, useViewport, type Edge, type Node, type NodeProps, type Viewport } from "@xyflow/react";
import "@xyflow/react/base.css";
import { Maximize, Minus, Plus } from "lucide-react";
import { memo, useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState, type RefObject } from "react";
import { send } from "../../api/queries";
import type { Plan, Task } from "../../api/types.gen";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { report } from "../../ui/Toasts";
import { TaskCard, type View } from "./Board";
import { card, columnWidth, place } from "./layout";
import { byKey, isFinished } from "./waiting";

type TaskNode = Node<{ task: Task; critical: boolean; chosen: boolean; near: boolean }, "task">;

/** Farther out, the cards in view would be too many to draw and too small to read. */
const minZoom = 0.4;
const margin = { x: 32, y: 60 };
// Given ahead, so that edges are drawn in the same frame as their cards.
const handles = [
  { type: "target" as const, position: Position.Left, x: 0, y: card.height / 2, width: 1, height: 1 },
  { type: "source" as const, position: Position.Right, x: card.width, y: card.height / 2, width: 1, height: 1 },
];

const nodeTypes = {
  task: memo(function TaskBox({ data, isConnectable }: NodeProps<TaskNode>) {
    return (
      <>
        <Handle type="target" position={Position.Left} isConnectable={isConnectable} />
        {data.near && <TaskCard {...data} />}
        <Handle
          type="source"
          position={Position.Right}
          isConnectable={isConnectable}
          title={isConnectable ? t("Drag onto a task that needs this one") : undefined}
        />
      </>
    );
  }),
};

/** The part of the graph that React Flow is given: the view and a little more, in steps, so that few frames of a pan change it. */
function areaOf({ x, y, zoom }: Viewport) {
  const step = columnWidth;
  const from = (offset: number) => step * (Math.floor(-offset / zoom / step) - 1);
  const size = (pixels: number) => step * (Math.ceil(pixels / zoom / step) + 2);
  return { left: from(x), top: from(y), width: size(window.innerWidth), height: size(window.innerHeight) };
}

export default function Graph({ plan, tasks, criticalPath, selected, select }: View & { plan: Plan }) {
  const positions = useMemo(() => place(tasks), [tasks]);
  const frame = useRef<HTMLDivElement>(null);
  const fitted = (): Viewport => {
    const { clientWidth, clientHeight } = frame.current!;
    const [width, height] = [...positions.values()].reduce(
      ([w, h], { x, y }) => [Math.max(w, x + card.width), Math.max(h, y + card.height)],
      [0, 0],
    );
    const zoom = Math.min(1, (clientWidth - 2 * margin.x) / width, (clientHeight - 2 * margin.y) / height);
    return { ...margin, zoom: zoom < 0.75 ? 0.9 : zoom };
  };
  const [kept, keep] = useKept<Viewport | undefined>(`viewport/${plan.id}`, undefined);
  const [start, setStart] = useState(kept);
  const [area, setArea] = useState(areaOf(kept ?? { ...margin, zoom: 0.75 }));
  const begin = useEffectEvent(() => setStart(start ?? fitted()));
  useLayoutEffect(() => begin(), []);

  const drawn = useMemo(() => {
    const isNear = (key: string) => {
      const { x, y } = positions.get(key)!;
      return x >= area.left && x < area.left + area.width && y >= area.top && y < area.top + area.height;
    };
    const edges = edgesOf(tasks, criticalPath, selected, isNear);
    const ends = new Set(edges.flatMap(({ source, target }) => [source, target]));
    const critical = new Set(criticalPath);
    const nodes = tasks
      .filter(({ key }) => isNear(key) || ends.has(key))
      .map((task): TaskNode => ({
        id: task.key,
        type: "task",
        position: positions.get(task.key)!,
        ...card,
        handles,
        data: { task, critical: critical.has(task.key), chosen: task.key === selected, near: isNear(task.key) },
      }));
    return { nodes, edges };
  }, [tasks, positions, criticalPath, selected, area]);
  const nodes = useStable(drawn.nodes);
  const edges = useStable(drawn.edges);

  const mayEdit = useMay()("UpdateTask");
  const addNeed = ({ source, target }: { source: string; target: string }) =>
    void send("UpdateTask", { projectId: plan.projectId, planId: plan.id, taskKey: target, needs: { add: [source] } }).catch(report);

  return (
    <div className="graph" ref={frame}>
      {start && (
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={nodeTypes}
          defaultViewport={start}
          minZoom={minZoom}
          maxZoom={1.5}
          onlyRenderVisibleElements
          panOnScroll
          nodesConnectable={mayEdit}
          nodesDraggable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          deleteKeyCode={null}
          connectionRadius={card.width / 2}
          onNodeClick={(_, node) => select(node.id)}
          onPaneClick={() => select("")}
          onConnect={addNeed}
          onMove={(_, viewport) => setArea(replaceEqualDeep(area, areaOf(viewport)))}
          onMoveEnd={(_, viewport) => keep(viewport)}
        >
          <Waves count={tasks.reduce((most, { wave }) => Math.max(most, wave), 0)} />
          <Tools fitted={fitted} />
          <Reveal {...positions.get(selected)} frame={frame} />
        </ReactFlow>
      )}
    </div>
  );
}

function edgesOf(tasks: Task[], criticalPath: string[], selected: string, isNear: (key: string) => boolean): Edge[] {
  const known = byKey(tasks);
  const critical = new Map(criticalPath.map((key, index) => [key, criticalPath[index - 1]]));
  return tasks.flatMap(({ key, needs }) =>
    needs
      .filter((need) => isNear(key) || isNear(need))
      .map((need) => ({
        id: `${need} ${key}`,
        source: need,
        target: key,
        domAttributes: { "aria-hidden": true },
        className: [
          critical.get(key) === need && "critical",
          [key, need].includes(selected) && "chosen",
          isFinished(known.get(need)!) && "met",
        ]
          .filter(Boolean)
          .join(" "),
      })),
  );
}

/** Keeps the objects that have not changed, so that one task's news draws one card again. */
function useStable<T extends { id: string }>(items: T[]): T[] {
  const previous = useRef(new Map<string, T>());
  return useMemo(() => {
    const stable = items.map((item) => replaceEqualDeep(previous.current.get(item.id), item));
    previous.current = new Map(stable.map((item) => [item.id, item]));
    return stable;
  }, [items]);
}

/** The headings stay in view as the graph scrolls. */
function Waves({ count }: { count: number }) {
  const { x, zoom } = useViewport();
  const { left, width } = areaOf({ x, y: 0, zoom });
  const first = Math.max(0, left / columnWidth);
  const shown = Math.max(0, Math.min(count - first, width / columnWidth));
  return (
    <div className="waves" aria-hidden>
      <div style={{ transform: `translateX(${x}px)` }}>
        {Array.from({ length: shown }, (_, index) => first + index).map((wave) => (
          <span key={wave} style={{ left: wave * columnWidth * zoom }}>
            {t("Wave {n}", { n: wave + 1 })}
          </span>
        ))}
      </div>
    </div>
  );
}

/** Brings the chosen card into view, which its details may just have covered. */
function Reveal({ x, y, frame }: { x?: number; y?: number; frame: RefObject<HTMLDivElement | null> }) {
  const flow = useReactFlow();
  const isReady = flow.viewportInitialized;
  const reveal = useEffectEvent(() => {
    if (x === undefined || y === undefined) return;
    const { zoom, ...corner } = flow.getViewport();
    const within = (offset: number, at: number, size: number, room: number, edge: number) =>
      Math.max(Math.min(offset, room - edge - (at + size) * zoom), edge - at * zoom);
    void flow.setViewport({
      zoom,
      x: within(corner.x, x, card.width, frame.current!.clientWidth, margin.x),
      y: within(corner.y, y, card.height, frame.current!.clientHeight, margin.y),
    });
  });
  useEffect(() => void (isReady && reveal()), [x, y, isReady]);
  return null;
}

function Tools({ fitted }: { fitted: () => Viewport }) {
  const flow = useReactFlow();
  return (
    <div className="graph-tools">
      <Button icon={Minus} label={t("Zoom out")} onClick={() => void flow.zoomOut()} />
      <Button icon={Plus} label={t("Zoom in")} onClick={() => void flow.zoomIn()} />
      <Button icon={Maximize} label={t("Fit")} onClick={() => void flow.setViewport(fitted())} />
      <span className="legend">
        <i />
        {t("Critical path")}
      </span>
    </div>
  );
}
