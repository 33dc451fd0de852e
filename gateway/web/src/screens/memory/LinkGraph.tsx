import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY, type SimulationNodeDatum } from "d3-force";
import { Waypoints } from "lucide-react";
import { useMemo } from "react";
import { useApi } from "../../api/queries";
import type { Note } from "../../api/types.gen";
import { t } from "../../i18n";
import { percent } from "../../i18n/format";
import { tone, word } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Empty, Loaded } from "../../ui/states";

interface Props {
  selected: string;
  select: (id: string) => void;
}

const mostNotes = 200;
const mostLabels = 30;

export default function LinkGraph(props: Props) {
  return (
    <Loaded query={useApi("ListNotes", { projectId: useProjectId(), pageSize: 1000 })}>
      {({ notes }) =>
        notes.some(({ links }) => links.length > 0) ? (
          <Drawn notes={notes} {...props} />
        ) : (
          <Empty
            icon={Waypoints}
            title={t("No note is linked yet")}
            text={t("Notes draw closer when tasks use them together. You can also link two by hand.")}
          />
        )
      }
    </Loaded>
  );
}

type Dot = SimulationNodeDatum & { note: Note };

/** The simulation is run to its end at once, and is deterministic, so the picture neither wobbles nor reshuffles. */
function arrange(notes: Note[]) {
  const linked = notes
    .filter(({ links }) => links.length > 0)
    .toSorted((a, b) => b.links.length - a.links.length || a.id.localeCompare(b.id));
  const dots = new Map(linked.slice(0, mostNotes).map((note): [string, Dot] => [note.id, { note }]));
  const links = [...dots.values()].flatMap((source) =>
    source.note.links
      .filter(({ noteId }) => noteId > source.note.id && dots.has(noteId))
      .map(({ noteId, weight }) => ({ source, target: dots.get(noteId)!, weight })),
  );
  const all = [...dots.values()];
  forceSimulation(all)
    .force(
      "links",
      forceLink<Dot, (typeof links)[number]>(links).distance(({ weight }) => 260 - 110 * weight),
    )
    .force("apart", forceManyBody().strength(-900))
    .force("room", forceCollide(84))
    .force("x", forceX().strength(0.03))
    .force("y", forceY().strength(0.14))
    .stop()
    .tick(240);
  const reach = (of: (dot: Dot) => number, least: number, margin: number) =>
    Math.max(least, ...all.map((dot) => Math.abs(of(dot)) + margin));
  const [width, height] = [reach(({ x }) => x!, 460, 120), reach(({ y }) => y!, 280, 60)];
  return { dots: all, links, box: [-width, -height, 2 * width, 2 * height].join(" ") };
}

function Drawn({ notes, selected, select }: Props & { notes: Note[] }) {
  const { dots, links, box } = useMemo(() => arrange(notes), [notes]);
  const near = new Set([selected, ...(dots.find(({ note }) => note.id === selected)?.note.links.map(({ noteId }) => noteId) ?? [])]);
  return (
    <div className="link-graph">
      <svg viewBox={box} role="group" aria-label={t("Links")}>
        {links.map(({ source, target, weight }) => (
          <line
            key={source.note.id + target.note.id}
            x1={source.x}
            y1={source.y}
            x2={target.x}
            y2={target.y}
            strokeWidth={0.5 + 2.5 * weight}
            data-chosen={source.note.id === selected || target.note.id === selected}
          />
        ))}
        {dots.map(({ note, x, y }, rank) => {
          const radius = 5 + 9 * note.energy;
          const label = `${note.title} · ${word(note.kind)} · ${t("Energy")} ${percent(note.energy)}`;
          return (
            <g
              key={note.id}
              transform={`translate(${x} ${y})`}
              data-tone={tone(note.kind)}
              role="button"
              tabIndex={0}
              aria-label={label}
              aria-pressed={note.id === selected}
              onClick={() => select(note.id)}
              onKeyDown={({ key }) => (key === "Enter" || key === " ") && select(note.id)}
            >
              <title>{label}</title>
              <circle className="backing" r={radius} />
              <circle r={radius} fillOpacity={0.15 + 0.75 * note.energy} />
              {(rank < mostLabels || near.has(note.id)) && (
                <text y={radius + 14}>{note.title.length > 26 ? `${note.title.slice(0, 25)}…` : note.title}</text>
              )}
            </g>
          );
        })}
      </svg>
      <small>
        {t(
          "A larger, fuller dot has more energy, and a thicker line is a stronger link. Of the latest 1,000 notes, the 200 most linked are shown.",
        )}
      </small>
    </div>
  );
}
