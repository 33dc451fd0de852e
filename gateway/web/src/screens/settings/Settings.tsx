import { useState, type CSSProperties, type ReactNode } from "react";
import { changeSettings } from "../../api/projects";
import { send, useApi } from "../../api/queries";
import type { CheckKind, Commands, RunOptions } from "../../api/types.gen";
import { t, type Phrase } from "../../i18n";
import { word } from "../../i18n/words";
import { useProject } from "../../state/project";
import { Allowed, useMay } from "../../state/rights";
import { binder, Select, Text } from "../../ui/fields";
import { Editor } from "../../ui/Form";
import { Facts, Page, Section, Tabs } from "../../ui/layout";
import { Failure, Loaded } from "../../ui/states";
import { report } from "../../ui/Toasts";
import { OptionFields } from "../runs/OptionFields";
import { Audit, Members } from "./Access";
import { Plugins } from "./Plugins";

export default function Settings({ tab = "" }: { tab?: string }) {
  const { id } = useProject();
  const views: Record<string, [string, ReactNode]> = {
    "": [t("General"), <General />],
    commands: [t("Commands"), <ProjectCommands />],
    runs: [t("Runs"), <RunDefaults />],
    plugins: [t("Plugins"), <Plugins />],
    members: [t("Members"), <Members />],
  };
  if (useMay()("ListAuditEntries")) views.audit = [t("Audit log"), <Audit projectId={id} />];
  return (
    <Page
      title={t("Project settings")}
      narrow={tab !== "audit"}
      bar={<Tabs base="/settings" current={tab} tabs={Object.entries(views).map(([name, [label]]) => [name, label])} />}
    >
      {(views[tab] ?? views[""]!)[1]}
    </Page>
  );
}

function General() {
  const { id: projectId, name, path } = useProject();
  return (
    <>
      <Facts
        rows={[
          [t("Name"), name],
          [t("Folder"), <code>{path}</code>],
        ]}
      />
      <Allowed to="UpdateProjectSettings">
        <Section title={t("Colour")} text={t("It tints this project's tab, in every window.")}>
          <Colours />
        </Section>
      </Allowed>
      <Section title={t("Context")} text={t("Every brief starts with this: what the project is, and how work is done here.")}>
        <Loaded query={useApi("GetProjectContext", { projectId })}>
          {({ text }) => (
            <Editor
              needs="SetProjectContext"
              name="context"
              saved={text}
              save={(edited) => send("SetProjectContext", { projectId, text: edited })}
            >
              {(value, onChange) => (
                <textarea className="tall" aria-label={t("Context")} value={value} onChange={(event) => onChange(event.target.value)} />
              )}
            </Editor>
          )}
        </Loaded>
      </Section>
    </>
  );
}

const swatches: [string, Phrase][] = [
  ["", "Default"],
  ["#3b6fe0", "Blue"],
  ["#8155d6", "Violet"],
  ["#cf4a8e", "Pink"],
  ["#d9573b", "Red"],
  ["#c98a12", "Amber"],
  ["#3a9a5b", "Green"],
];

function Colours() {
  const { id, settings } = useProject();
  const [saving, setSaving] = useState(Promise.resolve());
  const current = settings?.color ?? "";
  // Choices are stored in the order in which they were made, so the last one stays.
  const choose = (color: string) => setSaving(saving.then(() => changeSettings(id, { color })).catch(report));
  return (
    <div className="row wrap" role="group" aria-label={t("Colour")}>
      {swatches.map(([color, name]) => (
        <button
          key={name}
          className="colour"
          aria-label={t(name)}
          title={t(name)}
          aria-pressed={color === current}
          style={{ "--tint": color || "var(--accent)" } as CSSProperties}
          onClick={() => choose(color)}
        />
      ))}
      {/* React's onChange would fire at each move inside the picker. */}
      <input
        key={current}
        type="color"
        aria-label={t("Another colour")}
        title={t("Another colour")}
        defaultValue={current || "#0e6b7d"}
        ref={(input) => void (input && (input.onchange = () => choose(input.value)))}
      />
    </div>
  );
}

const kinds: [keyof Commands, CheckKind][] = [
  ["setup", "CHECK_KIND_SETUP"],
  ["build", "CHECK_KIND_BUILD"],
  ["lint", "CHECK_KIND_LINT"],
  ["test", "CHECK_KIND_TEST"],
];

function ProjectCommands() {
  const { id: projectId, settings } = useProject();
  const gates = useApi("ListGates", { projectId });
  const checks = gates.data?.gates.flatMap(({ check }) => check ?? []) ?? [];
  const found = (kind: CheckKind) => checks.find((check) => check.kind === kind && !check.dir)?.command;
  return (
    <>
      <Section
        title={t("Commands")}
        text={t(
          "Every tree that lands must pass these. They come from houle.yaml or are detected, unless you set them here. A live run keeps its own.",
        )}
      >
        {gates.error && <Failure error={gates.error} />}
        <Editor<Commands>
          needs="UpdateProjectSettings"
          name="commands"
          saved={settings?.commands ?? {}}
          save={(commands) => changeSettings(projectId, { commands })}
        >
          {(value, onChange) =>
            kinds.map(([name, kind]) => (
              <div key={name} className="row bottom">
                <div className="grow">
                  <Text
                    label={word(kind)}
                    mono
                    value={value[name] ?? ""}
                    onChange={(command) => onChange({ ...value, [name]: command || undefined })}
                    disabled={value[name] === ""}
                    placeholder={value[name] === "" ? "" : (found(kind) ?? (gates.data && t("None found")))}
                  />
                </div>
                <Select
                  aria-label={t("Use of {name}", { name: word(kind) })}
                  value={value[name] === "" ? "off" : "on"}
                  options={[
                    ["on", t("On")],
                    ["off", t("Off")],
                  ]}
                  onChange={(use) => onChange({ ...value, [name]: use === "off" ? "" : undefined })}
                />
              </div>
            ))
          }
        </Editor>
      </Section>
      {checks.some(({ dir }) => dir) && (
        <Section title={t("Areas")}>
          <Facts
            rows={checks.filter(({ dir }) => dir).map(({ dir, kind, command }) => [`${dir} · ${word(kind)}`, <code>{command}</code>])}
          />
        </Section>
      )}
    </>
  );
}

function RunDefaults() {
  const { id, settings } = useProject();
  return (
    <>
      <Section title={t("Defaults for runs")}>
        <Editor<RunOptions>
          needs="UpdateProjectSettings"
          name="run"
          saved={settings?.run ?? { pace: "PACE_UNSPECIFIED" }}
          save={(run) => changeSettings(id, { run })}
        >
          {(value, onChange) => <OptionFields value={value} onChange={onChange} />}
        </Editor>
      </Section>
      <Section title={t("Notifications")} text={t("Both are called when a run ends or pauses by itself.")}>
        <Editor
          needs="server"
          name="notify"
          saved={settings?.notify ?? { command: "", webhook: "" }}
          save={(notify) => changeSettings(id, { notify })}
        >
          {(value, onChange) => (
            <>
              <Text label={t("Command")} mono {...binder(value, onChange)("command")} />
              <Text label={t("Webhook")} type="url" mono {...binder(value, onChange)("webhook")} />
            </>
          )}
        </Editor>
      </Section>
    </>
  );
}
