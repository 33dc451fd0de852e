import { ChevronRight, ExternalLink, X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { t } from "../i18n";
import { tone, word, type Value } from "../i18n/words";
import { detach, isDetached } from "../shell/windows";
import { useProject } from "../state/project";
import { Button } from "./Button";

interface PageProps {
  title: string;
  /** The pages above this one: a path and a name. */
  trail?: [string, string][];
  /** Shown beside the title. */
  status?: ReactNode;
  actions?: ReactNode;
  /** A second row, for tabs and filters. */
  bar?: ReactNode;
  /** The body fills the window and scrolls its own parts. */
  fill?: boolean;
  narrow?: boolean;
  children: ReactNode;
}

const scrolled = new Map<string, number>();

export function Page({ title, trail = [], status, actions, bar, fill, narrow, children }: PageProps) {
  const project = useProject() as ReturnType<typeof useProject> | undefined;
  const body = useRef<HTMLDivElement>(null);
  useLocation();
  const place = location.pathname;
  useEffect(() => void (document.title = [title, project?.name, "Houle"].filter(Boolean).join(" · ")), [title, project?.name]);
  useLayoutEffect(() => void body.current?.scrollTo(0, scrolled.get(place) ?? 0), [place]);
  return (
    <div className="page">
      <header className="page-header">
        <div className="page-title">
          {trail.map(([href, name]) => (
            <span key={href} className="crumb">
              <Link href={href}>{name}</Link>
              <ChevronRight aria-hidden />
            </span>
          ))}
          <h1>{title}</h1>
          {status}
        </div>
        <div className="row">
          {actions}
          {!isDetached && (
            <Button look="quiet" className="wide-only" icon={ExternalLink} label={t("Open in its own window")} onClick={() => detach()} />
          )}
        </div>
      </header>
      {bar && <div className="page-bar">{bar}</div>}
      {fill ? (
        <div className="page-fill">{children}</div>
      ) : (
        <div className="page-body" ref={body} tabIndex={0} onScroll={(event) => scrolled.set(place, event.currentTarget.scrollTop)}>
          <div className={narrow ? "sheet narrow" : "sheet"}>{children}</div>
        </div>
      )}
    </div>
  );
}

/** Tabs are links, so each has an address. The first is at `base` itself. */
export function Tabs({
  base,
  search = "",
  current = "",
  tabs,
}: {
  base: string;
  search?: string;
  current: string | undefined;
  tabs: [name: string, label: string, count?: number][];
}) {
  return (
    <nav className="tabs" aria-label={t("Views")}>
      {tabs.map(([name, label, count]) => (
        <Link key={name} href={(name ? `${base}/${name}` : base) + search} aria-current={name === current ? "page" : undefined}>
          {label}
          {!!count && <span className="count">{count}</span>}
        </Link>
      ))}
    </nav>
  );
}

export function Section({ title, text, actions, children }: { title: string; text?: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <div className="grow">
          <h2>{title}</h2>
          {text && <p className="muted">{text}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** Details beside a list or a graph. On a phone it covers them. */
export function Aside({
  title,
  actions,
  onClose,
  children,
}: {
  title: string;
  actions?: ReactNode;
  onClose?: () => void;
  children: ReactNode;
}) {
  return (
    <aside
      className={onClose ? "aside covers" : "aside"}
      aria-label={title}
      onKeyDown={(event) => event.key === "Escape" && !event.defaultPrevented && onClose?.()}
    >
      <header>
        <h2 className="grow">{title}</h2>
        {actions}
        {onClose && <Button look="quiet" icon={X} label={t("Close")} onClick={onClose} />}
      </header>
      {children}
    </aside>
  );
}

/** Names and values. A row with no value is left out. */
export function Facts({ rows, className = "facts" }: { rows: [string, ReactNode][]; className?: "facts" | "figures" }) {
  return (
    <dl className={className}>
      {rows.map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Meter({ share, label, tone = "active" }: { share: number; label: string; tone?: string }) {
  return (
    <span className="meter" role="meter" aria-label={label} aria-valuenow={Math.round(Math.min(share, 1) * 100)}>
      <i data-tone={tone} style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </span>
  );
}

const progressOrder: Value[] = [
  "TASK_STATUS_DONE",
  "TASK_STATUS_SKIPPED",
  "TASK_STATUS_FAILED",
  "TASK_STATUS_BLOCKED",
  "TASK_STATUS_VERIFYING",
  "TASK_STATUS_RUNNING",
];

/** One bar for the statuses of many tasks. */
export function Progress({ tasks }: { tasks: { status: Value }[] }) {
  const parts = progressOrder
    .map((status) => ({ status, count: tasks.filter((task) => task.status === status).length }))
    .filter(({ count }) => count);
  const label = parts.map(({ status, count }) => `${word(status)}: ${count}`).join(", ") || word("TASK_STATUS_PENDING");
  return (
    <span className="meter" role="img" aria-label={label} title={label}>
      {parts.map(({ status, count }) => (
        <i key={status} data-tone={tone(status)} style={{ width: `${(count / tasks.length) * 100}%` }} />
      ))}
    </span>
  );
}
