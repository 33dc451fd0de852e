import { Link } from "wouter";
import { useApi } from "../../api/queries";
import type { Attempt, Run } from "../../api/types.gen";
import { t } from "../../i18n";
import { span } from "../../i18n/format";
import { tone, word } from "../../i18n/words";
import { Loaded } from "../../ui/states";
import { useNow } from "../../ui/text";
import { taskPath } from "./RunList";

interface Bar {
  attempt: Attempt;
  /** The session runs from start to end, and its work is then checked until settled. */
  start: number;
  end: number;
  settled: number;
}

/** Packs one worker's attempts into as few lanes as hold them. */
function lanesOf(bars: Bar[]) {
  const lanes: Bar[][] = [];
  for (const bar of bars.toSorted((a, b) => a.start - b.start)) {
    const lane = lanes.find((held) => held.at(-1)!.settled <= bar.start);
    if (lane) lane.push(bar);
    else lanes.push([bar]);
  }
  return lanes;
}

const tickSeconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400];

export function Timeline({ run }: { run: Run }) {
  const now = useNow(run.endedAt ? undefined : 1000);
  const query = useApi("ListAttempts", { projectId: run.projectId, runId: run.id });
  const last = run.endedAt ? Date.parse(run.endedAt) : now;
  const origin = Date.parse(run.createdAt!);
  const time = (at: string | undefined) => (at ? Date.parse(at) : last);

  return (
    <Loaded query={query}>
      {({ attempts }) => {
        if (attempts.length === 0) return <p className="card calm">{t("No task has started.")}</p>;
        const bars = attempts.map((attempt): Bar => {
          const end = time(attempt.endedAt);
          return {
            attempt,
            start: time(attempt.startedAt),
            end,
            settled: attempt.landedAt || attempt.state === "ATTEMPT_STATE_QUEUED" ? time(attempt.landedAt) : end,
          };
        });
        const length = Math.max(bars.reduce((latest, { settled }) => Math.max(latest, settled), last) - origin, 1000);
        const share = (ms: number) => `${(100 * ms) / length}%`;
        const step = tickSeconds.find((candidate) => length / 1000 / candidate <= 8) ?? length / 8000;
        const ticks = Array.from({ length: Math.ceil((0.94 * length) / 1000 / step) }, (_, index) => index * step);
        return (
          <div className="card timeline" tabIndex={0}>
            <div className="axis" aria-hidden>
              {ticks.map((tick) => (
                <span key={tick} style={{ left: share(tick * 1000) }}>
                  {span(tick)}
                </span>
              ))}
            </div>
            {[...Map.groupBy(bars, ({ attempt }) => attempt.worker)].map(([worker, held]) => (
              <div key={worker} className="worker" role="group" aria-label={worker || t("No worker")}>
                <span className="key clip">{worker || t("No worker")}</span>
                {lanesOf(held).map((lane, index) => (
                  <div key={index} className="lane">
                    {lane.map(({ attempt: { id, taskKey, number, state }, start, end, settled }) => {
                      const label = `${taskKey} · ${t("Attempt {n}", { n: number })} · ${word(state)} · ${span((end - start) / 1000)}`;
                      return (
                        <Link
                          key={id}
                          href={`${taskPath(run.id, taskKey)}?attempt=${number}`}
                          data-tone={tone(state)}
                          title={label}
                          aria-label={label}
                          style={{ left: share(start - origin), width: share(settled - start) }}
                        >
                          <i style={{ width: `${(100 * (end - start)) / (settled - start || 1)}%` }} />
                          <span>
                            {taskKey}
                            {number > 1 && ` (${number})`}
                          </span>
                        </Link>
                      );
                    })}
                  </div>
                ))}
              </div>
            ))}
            <p className="meta">
              <span className="swatch">
                <i />
                {t("Agent at work")}
              </span>
              <span className="swatch faint">
                <i />
                {t("Being checked")}
              </span>
            </p>
          </div>
        );
      }}
    </Loaded>
  );
}
