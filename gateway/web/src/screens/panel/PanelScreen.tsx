import { useQuery } from "@tanstack/react-query";
import { Puzzle } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import { useApi } from "../../api/queries";
import type { Plugin, PluginPanel } from "../../api/types.gen";
import { language, t } from "../../i18n";
import { preferences } from "../../state/preferences";
import { useProjectId } from "../../state/project";
import { useStore } from "../../state/store";
import { Page } from "../../ui/layout";
import { Empty, Failure, Loaded } from "../../ui/states";
import { modulesOf, serveStorage } from "./bridge";

export default function PanelScreen({ pluginId, panelId }: { pluginId: string; panelId: string }) {
  return (
    <Loaded query={useApi("ListPlugins", { projectId: useProjectId() })}>
      {({ plugins }) => {
        const plugin = plugins.find(({ id, enabled }) => id === pluginId && enabled);
        const panel = plugin?.panels.find(({ id }) => id === panelId);
        return plugin && panel ? (
          <Page title={panel.title} status={<span className="muted">{plugin.name}</span>} fill>
            <Frame key={plugin.digest + panelId} plugin={plugin} panel={panel} />
          </Page>
        ) : (
          <Empty icon={Puzzle} title={t("This panel is not enabled here")} />
        );
      }}
    </Loaded>
  );
}

/** The frame has no origin, no cookie and no network. All that it can reach is the port that it is handed. */
function Frame({ plugin, panel }: { plugin: Plugin; panel: PluginPanel }) {
  const which = { projectId: useProjectId(), pluginId: plugin.id };
  const { theme } = useStore(preferences);
  const [error, setError] = useState("");
  const query = useQuery({
    queryKey: ["GetPanelFiles", which, panel.id, plugin.digest],
    queryFn: () => call("GetPanelFiles", { ...which, panelId: panel.id }).then(modulesOf),
  });
  return (
    <Loaded query={query}>
      {(files) =>
        error ? (
          <div className="unanswered">
            <Failure error={error} retry={() => setError("")} />
          </div>
        ) : (
          <iframe
            key={theme}
            className="panel-frame"
            title={panel.title}
            src="/panel.html"
            sandbox="allow-scripts allow-forms"
            onLoad={({ currentTarget }) => {
              const { port1, port2 } = new MessageChannel();
              serveStorage(port1, which, setError);
              currentTarget.contentWindow?.postMessage({ files, entry: panel.module, language: language.get(), theme }, "*", [port2]);
            }}
          />
        )
      }
    </Loaded>
  );
}
