import { Puzzle } from "lucide-react";
import { send, useApi } from "../../api/queries";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Facts } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Badge } from "../../ui/text";

export function Plugins() {
  const projectId = useProjectId();
  const remove = (pluginId: string, name: string) =>
    confirm(t("Remove “{name}”?", { name }), t("It is removed from every project, with all that it has stored."), t("Remove"), () =>
      send("RemovePlugin", { pluginId }),
    );
  return (
    <Loaded query={useApi("ListPlugins", { projectId })}>
      {({ plugins }) =>
        plugins.length === 0 ? (
          <Empty
            icon={Puzzle}
            title={t("No plugin is installed")}
            text={t("A plugin adds tools, skills and panels. Install one with `houle plugin install FOLDER`.")}
          />
        ) : (
          <ul className="card list">
            {plugins.map(({ id, name, version, description, enabled, servers, skills, panels }) => (
              <li key={id} className="stack tight">
                <div className="row">
                  <span className="title">{name}</span>
                  <small>{version}</small>
                  {enabled && <Badge tone="good">{t("On")}</Badge>}
                  <span className="grow" />
                  <Button needs="SetPluginEnabled" onClick={() => send("SetPluginEnabled", { projectId, pluginId: id, enabled: !enabled })}>
                    {enabled ? t("Disable") : t("Enable")}
                  </Button>
                  <Menu items={[{ needs: "RemovePlugin", label: t("Remove"), danger: true, run: () => remove(id, name) }]} />
                </div>
                <p className="muted">{description}</p>
                <Facts
                  rows={[
                    [
                      t("MCP servers"),
                      servers.length > 0 &&
                        servers.map((server) => (
                          <div key={server.id}>
                            <code>{server.command}</code>
                          </div>
                        )),
                    ],
                    [t("Skills"), skills.map((skill) => skill.name).join(", ")],
                    [t("Panels"), panels.map(({ title }) => title).join(", ")],
                  ]}
                />
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}
