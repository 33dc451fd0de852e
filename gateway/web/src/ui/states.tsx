import { CircleAlert, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { t } from "../i18n";
import { Button } from "./Button";
import { Output, Sentence } from "./text";
import { messageOf } from "./Toasts";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label={t("Loading")}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ icon: Icon, title, text, children }: { icon: LucideIcon; title: string; text?: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      {text && (
        <p>
          <Sentence text={text} />
        </p>
      )}
      {children}
    </div>
  );
}

export function Notice({ tone = "neutral", text, children }: { tone?: "neutral" | "warning" | "bad"; text: string; children?: ReactNode }) {
  const Icon = { neutral: Info, warning: TriangleAlert, bad: CircleAlert }[tone];
  // What follows a sentence's line is a tool's own output.
  const [sentence = "", output] = text.split(/\n(.*)/s);
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      <Icon aria-hidden />
      <div className="grow">
        <p>
          <Sentence text={sentence} />
        </p>
        {output && <Output text={output} />}
      </div>
      {children}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => unknown }) {
  return (
    <Notice tone="bad" text={messageOf(error)}>
      {retry && <Button onClick={retry}>{t("Try again")}</Button>}
    </Notice>
  );
}

interface Answer<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's answer, or that it is on its way, or why there is none. An old answer is better than an error. */
export function Loaded<T>({ query, children }: { query: Answer<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return <div className="unanswered">{query.error ? <Failure error={query.error} retry={() => query.refetch()} /> : <Loading />}</div>;
}

export function More({ query }: { query: { hasNextPage: boolean; fetchNextPage: () => unknown } }) {
  return (
    query.hasNextPage && (
      <Button className="more" onClick={() => query.fetchNextPage()}>
        {t("Show more")}
      </Button>
    )
  );
}

/** Keeps a screen's crash from taking the rest of the app with it. */
export class Boundary extends Component<{ place: string; children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};
  static getDerivedStateFromError = (error: unknown) => ({ error });

  componentDidUpdate(previous: { place: string }) {
    if (previous.place !== this.props.place && this.state.error) this.setState({ error: undefined });
  }

  render() {
    return this.state.error ? (
      <div className="unanswered">
        <Failure error={this.state.error} retry={() => location.reload()} />
      </div>
    ) : (
      this.props.children
    );
  }
}
