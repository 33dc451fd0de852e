import { lazy, memo, Suspense, useEffect, useState, type ReactNode } from "react";
import { clock, dateTime, relative, span } from "../i18n/format";
import { tone, word, type Tone, type Value } from "../i18n/words";

/** One of the server's sentences, whose commands stand between backticks. */
export function Sentence({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

/** The start of some Markdown, as plain words. */
export const excerpt = (markdown: string) => markdown.slice(0, 400).replace(/^#+ |\*\*/gm, "");

const Rendered = lazy(() => import("./Rendered"));

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="prose">
      <Suspense fallback={<p className="verbatim">{text}</p>}>
        <Rendered text={text} />
      </Suspense>
    </div>
  );
});

// eslint-disable-next-line no-control-regex
const terminalEscapes = /\x1b(\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g;

/** What a command printed. It can be scrolled from the keyboard. */
export function Output({ text }: { text: string }) {
  return (
    <pre className="output" tabIndex={0}>
      {text.replace(terminalEscapes, "").trimEnd()}
    </pre>
  );
}

export function Badge({ value, tone: chosen, title, children }: { value?: Value; tone?: Tone; title?: string; children?: ReactNode }) {
  return (
    <span className="badge" data-tone={chosen ?? (value ? tone(value) : "neutral")} title={title}>
      {value ? word(value) : children}
    </span>
  );
}

/** A state, as a mark and a word. */
export function Status({ value }: { value: Value }) {
  return (
    <span className="status" data-tone={tone(value)}>
      <i className="mark" />
      {word(value)}
    </span>
  );
}

/** The time, again every so often. With no period it stands still. */
export function useNow(periodMs: number | undefined) {
  const [, tick] = useState(0);
  useEffect(() => {
    if (!periodMs) return;
    const timer = setInterval(() => tick((count) => count + 1), periodMs);
    return () => clearInterval(timer);
  }, [periodMs]);
  return Date.now();
}

export function Ago({ at }: { at: string | number | undefined }) {
  const now = useNow(30_000);
  return at ? (
    <time dateTime={new Date(at).toISOString()} title={dateTime(at)}>
      {relative(at, now)}
    </time>
  ) : null;
}

export function Clock({ at }: { at: string | undefined }) {
  return at ? <time dateTime={at}>{clock(at)}</time> : null;
}

export function Elapsed({ from, to }: { from: string | undefined; to: string | undefined }) {
  const now = useNow(from && !to ? 1000 : undefined);
  return from ? span(((to ? Date.parse(to) : now) - Date.parse(from)) / 1000) : null;
}
