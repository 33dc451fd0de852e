import { ArrowDown } from "lucide-react";
import { useLayoutEffect, useRef, useState, type MouseEvent, type ReactNode } from "react";
import { Virtualizer } from "virtua";
import type { TranscriptEntry } from "../api/types.gen";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { Failure, Loading } from "../ui/states";
import { Entry } from "./Entry";
import { useJobTranscript } from "./job";

interface Props {
  entries: TranscriptEntry[];
  image?: (id: string) => ReactNode;
  /** Called as the top comes into view. */
  onTop?: () => void;
  /** Shown after the last entry. */
  children?: ReactNode;
}

/** Renders only what is in view, and follows the end until the reader scrolls away from it. */
export function Transcript({ entries, image, onTop, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [unfolded] = useState(() => new Set<number>());
  const following = useRef(true);
  const byReader = useRef(false);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);
  const first = entries[0]?.number ?? 0;
  const shownFirst = useRef(first);
  useLayoutEffect(() => void (shownFirst.current = first));

  const toEnd = () => scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  useLayoutEffect(() => {
    const growth = new ResizeObserver(() => following.current && toEnd());
    growth.observe(scroller.current!.firstElementChild!);
    growth.observe(scroller.current!);
    return () => growth.disconnect();
  }, []);

  const scrolled = () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    // Rows turn out taller or shorter than guessed, which scrolls too; only the reader can leave the end.
    if (scrollHeight - scrollTop - clientHeight < 24) following.current = true;
    else if (scrollTop < lastTop.current && byReader.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
    if (scrollTop < 200 && !following.current) onTop?.();
  };
  const touch = () => (byReader.current = true);
  // Unfolding an entry must not push it out of view.
  const unfold = ({ target }: MouseEvent) => (target as Element).closest(".fold") && (following.current = false);

  return (
    <div className="transcript">
      <div
        className="scroller"
        ref={scroller}
        role="log"
        aria-live="off"
        aria-label={t("Transcript")}
        tabIndex={0}
        onScroll={scrolled}
        onWheel={touch}
        onPointerDown={touch}
        onTouchMove={touch}
        onKeyDown={touch}
        onClick={unfold}
      >
        <div>
          <Virtualizer data={entries} scrollRef={scroller} shift={first < shownFirst.current}>
            {(entry) => <Entry key={entry.number} entry={entry} unfolded={unfolded} image={image} />}
          </Virtualizer>
          {children}
        </div>
      </div>
      {away && (
        <Button
          className="to-end"
          icon={ArrowDown}
          onClick={() => {
            following.current = true;
            byReader.current = false;
            toEnd();
          }}
        >
          {t("Latest")}
        </Button>
      )}
    </div>
  );
}

export function Working({ text = t("Working") }: { text?: string }) {
  return (
    <p className="working status" data-tone="active" role="status">
      <i className="mark" />
      {text}
    </p>
  );
}

export function JobTranscript({ jobId }: { jobId: string }) {
  const { entries, complete, error } = useJobTranscript(jobId);
  if (!entries) return <div className="unanswered grow">{error ? <Failure error={error} /> : <Loading />}</div>;
  return (
    <Transcript key={jobId} entries={entries}>
      {error ? (
        <Failure error={error} />
      ) : !complete ? (
        <Working />
      ) : (
        entries.length === 0 && <p className="working muted">{t("It printed nothing.")}</p>
      )}
    </Transcript>
  );
}
