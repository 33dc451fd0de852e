import { X } from "lucide-react";
import { useState } from "react";
import { send, useApi } from "../../api/queries";
import type { Permissions, Verdict } from "../../api/types.gen";
import { t } from "../../i18n";
import { options } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Allowed, useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { binder, Check, Lines, Segments, type Bound } from "../../ui/fields";
import { Editor } from "../../ui/Form";
import { Section } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";

const unset = "VERDICT_UNSPECIFIED";

export const noPermissions: Permissions = {
  read: unset,
  write: unset,
  delete: unset,
  shell: unset,
  tools: {},
  readPaths: [],
  writePaths: [],
  deniedPaths: [],
  sockets: [],
  variables: [],
  unconfined: false,
};

export function ProjectPermissions() {
  const projectId = useProjectId();
  return (
    <Section
      title={t("What this project's agents may do")}
      text={t(
        "By default, unattended work is allowed inside its workspace, and in a chat the agent's own prompts decide. A denial always wins.",
      )}
    >
      <Loaded query={useApi("GetPermissions", { projectId })}>
        {(saved) => (
          <Editor
            needs="SetPermissions"
            name="permissions"
            saved={saved}
            save={(permissions) => send("SetPermissions", { projectId, permissions })}
          >
            {(value, onChange) => (
              <>
                <PermissionFields value={value} onChange={onChange} />
                <Allowed to="server">
                  <Check label={t("Run agents and checks with no confinement")} {...binder(value, onChange)("unconfined")} />
                </Allowed>
                {value.unconfined && (
                  <Notice
                    tone="warning"
                    text={t("Unconfined, an agent can read and change anything that you can, Houle's own state included.")}
                  />
                )}
              </>
            )}
          </Editor>
        )}
      </Loaded>
    </Section>
  );
}

export function PermissionFields({ value, onChange }: Bound<Permissions>) {
  const bind = binder(value, onChange);
  const may = useMay();
  const grant = { mono: true, disabled: !may("server") };
  const [tool, setTool] = useState("");
  const verdicts = options<Verdict>(unset, "VERDICT_ALLOW", "VERDICT_ASK", "VERDICT_DENY");
  const row = (label: string, bound: Bound<Verdict>, remove?: () => void) => (
    <li key={label} className="row wrap">
      <span className="grow">{remove ? <code>{label}</code> : label}</span>
      {remove && <Button look="quiet" icon={X} label={t("Remove {name}", { name: label })} onClick={remove} />}
      <Segments label={label} options={verdicts} {...bound} />
    </li>
  );
  const setTools = bind("tools").onChange;
  const addTool = () => {
    setTools({ ...value.tools, [tool]: "VERDICT_ASK" });
    setTool("");
  };
  return (
    <>
      <ul className="card list">
        {row(t("Read files"), bind("read"))}
        {row(t("Write files"), bind("write"))}
        {row(t("Delete files"), bind("delete"))}
        {row(t("Run commands"), bind("shell"))}
        {Object.entries(value.tools).map(([name, verdict]) =>
          row(name, { value: verdict, onChange: (chosen) => setTools({ ...value.tools, [name]: chosen }) }, () =>
            setTools(Object.fromEntries(Object.entries(value.tools).filter(([other]) => other !== name))),
          ),
        )}
        <li className="row">
          <input
            className="grow mono"
            aria-label={t("One of Houle's tools, such as ask_agent")}
            placeholder={t("One of Houle's tools, such as ask_agent")}
            value={tool}
            onChange={(event) => setTool(event.target.value.trim())}
          />
          <Button disabled={!tool} onClick={addTool}>
            {t("Add a rule")}
          </Button>
        </li>
      </ul>
      <div className="columns">
        <Lines label={t("Paths that may be read")} {...grant} {...bind("readPaths")} />
        <Lines label={t("Paths that may be written")} {...grant} {...bind("writePaths")} />
        <Lines label={t("Paths that are denied")} mono {...bind("deniedPaths")} />
      </div>
      <div className="columns">
        <Lines label={t("Unix sockets that may be reached")} {...grant} {...bind("sockets")} />
        <Lines label={t("Variables that are passed on")} {...grant} {...bind("variables")} />
      </div>
      <small>{t("One a line. Paths are absolute, and beyond the workspace.")}</small>
    </>
  );
}
