import { Play } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "../../api/queries";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { Page } from "../../ui/layout";
import { Empty, Loaded, More } from "../../ui/states";
import { RunTable } from "./RunList";

export default function Runs() {
  const query = usePages("ListRuns", { projectId: useProjectId(), pageSize: 30 }, (page) => page.runs);
  return (
    <Page title={t("Runs")}>
      <Loaded query={query}>
        {(runs) =>
          runs.length > 0 ? (
            <RunTable runs={runs} />
          ) : (
            <Empty icon={Play} title={t("Nothing has run yet")} text={t("Approve a plan to run it.")}>
              <Link className="button" href="/plans">
                {t("Plans")}
              </Link>
            </Empty>
          )
        }
      </Loaded>
      <More query={query} />
    </Page>
  );
}
