import { replaceEqualDeep, useQuery } from "@tanstack/react-query";
import { call, type Input } from "./client";
import { apiQuery, queries, send } from "./queries";
import type { ListProjectsResponse, Project, ProjectSettings } from "./types.gen";

const everyProject = apiQuery("ListProjects", {});

/** A project never goes back to an older revision, whichever read arrives last. */
function keepNewest(shown: unknown, arrived: unknown) {
  const known = (shown as ListProjectsResponse | undefined)?.projects ?? [];
  const list = arrived as ListProjectsResponse;
  const projects = list.projects.map(
    (project) => known.find(({ id, revision }) => id === project.id && revision > project.revision) ?? project,
  );
  return replaceEqualDeep(shown, { ...list, projects });
}

export const useProjects = () => useQuery({ ...everyProject, structuralSharing: keepNewest });

export function showProject(changed: Project) {
  queries.setQueryData(everyProject.queryKey, (list) => {
    const projects = list?.projects.map((project) => (project.id === changed.id ? changed : project)) ?? [];
    return { nextPageToken: "", projects: projects.includes(changed) ? projects : [...projects, changed] };
  });
}

const windows = new BroadcastChannel("projects");
windows.onmessage = (event: MessageEvent<Project>) => showProject(event.data);

/** Changes some of a project's settings, leaves the others as they now are, and tells this browser's other windows. */
export async function changeSettings(projectId: string, change: Input<ProjectSettings>) {
  const { settings, revision } = await call("GetProject", { projectId });
  const changed = await send("UpdateProjectSettings", { projectId, revision, settings: { ...settings, ...change } });
  showProject(changed);
  windows.postMessage(changed);
}
