import { ChevronRight } from "lucide-react";
import { memo, useState, type ReactNode } from "react";
import type { TranscriptEntry } from "../api/types.gen";
import { t } from "../i18n";
import { Clock, Markdown, Output, Sentence } from "../ui/text";

interface Props {
  entry: TranscriptEntry;
  /** The numbers of the entries that are unfolded. It outlives rows that scroll out of view. */
  unfolded: Set<number>;
  image?: (id: string) => ReactNode;
}

export const Entry = memo(function Entry({ entry, unfolded, image }: Props) {
  const { kind, text, tool, failed } = entry;
  const fold = (name: string, content: ReactNode) => (
    <Fold name={name} entry={entry} unfolded={unfolded}>
      {content}
    </Fold>
  );
  const content = () => {
    switch (kind) {
      case "ENTRY_KIND_MESSAGE":
        return (
          <div className="said">
            {text.length > 1200 || text.startsWith("# ") ? (
              fold(t("Message"), <Markdown text={text} />)
            ) : (
              <p className="verbatim">{text}</p>
            )}
            {image && entry.imageIds.length > 0 && <div className="row wrap">{entry.imageIds.map(image)}</div>}
          </div>
        );
      case "ENTRY_KIND_TEXT":
        return <Markdown text={text} />;
      case "ENTRY_KIND_REASONING":
        return fold(t("Reasoning"), <Markdown text={text} />);
      case "ENTRY_KIND_TOOL_CALL":
        return fold(tool || t("Tool"), <Output text={indented(text)} />);
      case "ENTRY_KIND_TOOL_RESULT":
        return fold(failed ? t("Failed") : t("Result"), <Output text={text} />);
      case "ENTRY_KIND_OUTPUT":
        return <Output text={text} />;
      default:
        return (
          <p className="verbatim">
            <Sentence text={text} />
          </p>
        );
    }
  };
  return (
    <div className="entry" data-kind={kind} data-failed={failed}>
      <Clock at={entry.at} />
      <div className="grow">{content()}</div>
    </div>
  );
});

function Fold({ name, entry, unfolded, children }: Props & { name: string; children: ReactNode }) {
  const [open, setOpen] = useState(unfolded.has(entry.number));
  const toggle = () => {
    if (!unfolded.delete(entry.number)) unfolded.add(entry.number);
    setOpen(!open);
  };
  return (
    <>
      <button className="fold" aria-expanded={open} onClick={toggle}>
        <ChevronRight aria-hidden />
        <b>{name}</b>
        {!open && <span className="clip">{gist(entry.text)}</span>}
      </button>
      {open && children}
    </>
  );
}

function parsed(text: string): object | undefined {
  try {
    return text.startsWith("{") ? (JSON.parse(text) as object) : undefined;
  } catch {
    return undefined;
  }
}

/** A call's arguments say more than its JSON does. */
function gist(text: string) {
  const values = Object.values(parsed(text) ?? { text }).filter((value) => typeof value === "string");
  return values.join(" · ").replace(/^#+ /, "").slice(0, 200);
}

const indented = (text: string) => (parsed(text) ? JSON.stringify(parsed(text), null, 2) : text);
