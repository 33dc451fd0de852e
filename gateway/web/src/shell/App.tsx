import { Compass, WifiOff } from "lucide-react";
import { lazy, Suspense, useEffect, type CSSProperties } from "react";
import { Link, Redirect, Route, Router, Switch, useLocation, useRoute, useSearch } from "wouter";
import { connected, followEvents } from "../api/live";
import { useProjects } from "../api/projects";
import { useApi } from "../api/queries";
import { signedOut } from "../api/session";
import type { Caller, Project } from "../api/types.gen";
import { language, t } from "../i18n";
import { Home } from "../screens/home/Home";
import { useStoredPreferences } from "../state/preferences";
import { ProjectContext } from "../state/project";
import { RankContext, rankOf, useMay } from "../state/rights";
import { useStore } from "../state/store";
import { closeDialogs, Dialogs } from "../ui/Dialog";
import { Boundary, Empty, Loaded, Loading } from "../ui/states";
import { Toasts } from "../ui/Toasts";
import { useShortcuts } from "./keys";
import { lastPlace, rememberPlace } from "./sections";
import { Sidebar } from "./Sidebar";
import { SignIn, Welcome } from "./Start";
import { TopBar } from "./TopBar";
import { isDetached } from "./windows";

const Backlog = lazy(() => import("../screens/plans/Backlog"));
const PlanScreen = lazy(() => import("../screens/plans/PlanScreen"));
const Runs = lazy(() => import("../screens/runs/Runs"));
const RunScreen = lazy(() => import("../screens/runs/RunScreen"));
const TaskScreen = lazy(() => import("../screens/task/TaskScreen"));
const Memory = lazy(() => import("../screens/memory/Memory"));
const Agents = lazy(() => import("../screens/agents/Agents"));
const Schedules = lazy(() => import("../screens/schedules/Schedules"));
const Settings = lazy(() => import("../screens/settings/Settings"));
const PanelScreen = lazy(() => import("../screens/panel/PanelScreen"));
const Users = lazy(() => import("../screens/settings/Users"));
const Preferences = lazy(() => import("../screens/settings/Preferences"));

export function App() {
  const refusal = useStore(signedOut);
  // Phrases are looked up as they are rendered, so a new language renders everything again.
  return (
    <div key={useStore(language)} className="app">
      {refusal ? <SignIn why={refusal.why} /> : <SignedIn />}
      <Toasts />
    </div>
  );
}

function SignedIn() {
  useEffect(followEvents, []);
  useStoredPreferences();
  const asking = useApi("GetCaller", {});
  return (
    <Loaded query={useProjects()}>
      {({ projects }) => <Loaded query={asking}>{(caller) => <Frame projects={projects} caller={caller} />}</Loaded>}
    </Loaded>
  );
}

function Frame({ projects, caller }: { projects: Project[]; caller: Caller }) {
  const [, params] = useRoute("/p/:id/*?");
  const project = projects.find(({ id }) => id === params?.id);
  const [place] = useLocation();
  const search = useSearch();
  useEffect(closeDialogs, [place]);
  useEffect(() => project && rememberPlace(project.id), [project, place, search]);
  useEffect(
    () => document.querySelector("meta[name=theme-color]")?.setAttribute("content", project?.settings?.color || "#0e6b7d"),
    [project],
  );
  useShortcuts(projects, project);

  return (
    <ProjectContext value={project}>
      <RankContext value={rankOf(caller, project?.id)}>
        <div className="frame" data-detached={isDetached} style={{ "--tint": project?.settings?.color || undefined } as CSSProperties}>
          <a className="skip" href="#main">
            {t("Skip to the content")}
          </a>
          {!isDetached && <TopBar projects={projects} current={project} />}
          {!useStore(connected) && (
            <div className="offline" role="status">
              <WifiOff aria-hidden />
              {t("Connection lost. Trying again; what you see may be out of date.")}
            </div>
          )}
          <Router base={project ? `/p/${project.id}` : ""}>
            {project && !isDetached && <Sidebar />}
            <main id="main" tabIndex={-1}>
              <Boundary place={place}>
                <Suspense
                  fallback={
                    <div className="unanswered">
                      <Loading />
                    </div>
                  }
                >
                  {project ? <ProjectScreens key={project.id} /> : <OtherScreens projects={projects} />}
                </Suspense>
              </Boundary>
            </main>
            <Dialogs />
          </Router>
        </div>
      </RankContext>
    </ProjectContext>
  );
}

function ProjectScreens() {
  return (
    <Switch>
      <Route path="/">
        <Home />
      </Route>
      <Route path="/plans">
        <Backlog />
      </Route>
      <Route path="/plans/:planId/:tab?">{({ planId, tab }) => <PlanScreen key={planId} planId={planId} tab={tab} />}</Route>
      <Route path="/runs">
        <Runs />
      </Route>
      <Route path="/runs/:runId/tasks/:taskKey/:tab?">{(params) => <TaskScreen key={params.runId + params.taskKey} {...params} />}</Route>
      <Route path="/runs/:runId/:tab?">{(params) => <RunScreen key={params.runId} {...params} />}</Route>
      <Route path="/memory/:tab?">{({ tab }) => <Memory tab={tab} />}</Route>
      <Route path="/agents/:tab?">{({ tab }) => <Agents tab={tab} />}</Route>
      <Route path="/schedules">
        <Schedules />
      </Route>
      <Route path="/settings/:tab?">{({ tab }) => <Settings tab={tab} />}</Route>
      <Route path="/panels/:pluginId/:panelId">{(params) => <PanelScreen {...params} />}</Route>
      <Route>
        <NotFound />
      </Route>
    </Switch>
  );
}

function OtherScreens({ projects }: { projects: Project[] }) {
  const mayListUsers = useMay()("ListUsers");
  const latest =
    projects.find(({ id }) => id === localStorage.getItem("project")) ??
    projects.toSorted((a, b) => Date.parse(b.createdAt!) - Date.parse(a.createdAt!))[0];
  return (
    <Switch>
      <Route path="/">{latest ? <Redirect href={lastPlace(latest.id)} replace /> : <Welcome />}</Route>
      <Route path="/preferences">
        <Preferences />
      </Route>
      {mayListUsers && (
        <Route path="/team">
          <Users />
        </Route>
      )}
      <Route>
        <NotFound />
      </Route>
    </Switch>
  );
}

function NotFound() {
  return (
    <Empty icon={Compass} title={t("There is nothing at this address")}>
      <Link className="button" href="/">
        {t("Home")}
      </Link>
    </Empty>
  );
}
